// A Windows program without a runtime: a COM-like wrapper whose only caller has only one caller.

struct ICertificate {
  virtual long get_Version(long* version) = 0;
  virtual long get_IssuerName(wchar_t** name) = 0;
  wchar_t* GetIssuerName();
};

struct Service {
  virtual int Shutdown();
};

ICertificate* volatile certificate;
volatile long last_error;
volatile int lookups;

[[gnu::noinline]] void IssueError(long result) {
  last_error = result;
}

[[gnu::always_inline]] static inline long Fetch(ICertificate* self, wchar_t** name) {
  return self->get_IssuerName(name);  // fault
}

[[gnu::noinline]] wchar_t* ICertificate::GetIssuerName() {
  wchar_t* name = nullptr;
  lookups = lookups + 1;
  const long result = Fetch(this, &name);  // inlined call
  if (result < 0) IssueError(result);
  return name;
}

[[gnu::noinline]] int LogCertificate() {
  return certificate->GetIssuerName() != nullptr ? 7 : 3;  // caller
}

int Service::Shutdown() {
  return LogCertificate() * 5;
}

Service service;
Service* volatile running = &service;

extern "C" int DllUnregisterServer() {
  return running->Shutdown() + 1;
}
