// A Python extension with one bug in each function.

#include <Python.h>

static PyObject* title_of(PyObject* module, PyObject* record) {
  PyObject* title = PyDict_GetItemString(record, "title");
  Py_INCREF(title);
  return title;
}

static PyObject* size_of_first(PyObject* module, PyObject* record) {
  return PyLong_FromSsize_t(PyList_Size(PyDict_GetItemString(record, "rows")) + 1);
}

static PyObject* reset_pool(PyObject* module, PyObject* record) {
  if (PyDict_Size(record) == 0) Py_FatalError("the pool was never made");
  Py_RETURN_NONE;
}

static PyMethodDef methods[] = {{"title_of", title_of, METH_O},
                                {"size_of_first", size_of_first, METH_O},
                                {"reset_pool", reset_pool, METH_O},
                                {NULL}};
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "extension", NULL, -1, methods};

PyMODINIT_FUNC PyInit_extension(void) {
  return PyModule_Create(&definition);
}
