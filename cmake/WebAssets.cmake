# The pages are compiled in, so that they need no external file or network request.
set(web src/render/web)
inquest_embed(render stacks_html ${web}/stacks/index.html)
inquest_embed(render page_html ${web}/app/index.html)
inquest_embed(render sign_in_html ${web}/app/sign_in.html)

function(inquest_embed_text name text)
  file(CONFIGURE OUTPUT web/${name} @ONLY CONTENT "@text@")
  inquest_embed(render ${name} ${PROJECT_BINARY_DIR}/web/${name})
  set_source_files_properties(${PROJECT_BINARY_DIR}/embedded/${name}.cpp PROPERTIES
    COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()

function(inquest_read_web_files result extension)
  foreach(name IN LISTS ARGN)
    set(path ${PROJECT_SOURCE_DIR}/${web}/${name}.${extension})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} source)
    string(APPEND joined "\n${source}")
  endforeach()
  set(${result} "${joined}" PARENT_SCOPE)
endfunction()

function(inquest_embed_styles name)
  inquest_read_web_files(styles css ${ARGN})
  inquest_embed_text(${name} "${styles}")
endfunction()

# Joins JavaScript modules, given in dependency order, into one script. Their top-level names must differ.
function(inquest_embed_modules name)
  inquest_read_web_files(script js ${ARGN})
  string(REGEX REPLACE "\nimport [^;]*;" "" script "${script}")
  string(REPLACE "\nexport " "\n" script "${script}")
  inquest_embed_text(${name} "(() => {\n\"use strict\";${script}})();\n")
endfunction()

# A library from Debian. Every page that embeds it also embeds the licences of the packages whose code it holds.
function(inquest_embed_library name file folder)
  find_file(${name}_script ${file} PATHS ${folder} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  file(READ ${${name}_script} script)
  foreach(package IN LISTS ARGN)
    file(READ /usr/share/doc/${package}/copyright licence)
    string(APPEND licences "${licence}\n")
  endforeach()
  string(REPLACE "*/" "* /" licences "${licences}")
  inquest_embed_text(${name} "/*\n${licences}*/\n${script}\n")
endfunction()

inquest_embed_styles(style_css styles/base styles/pages styles/narrow styles/print)
inquest_embed_styles(stacks_css styles/base styles/stacks)

set(views dom names words charts host_map rates case cluster cluster_table overview)
list(TRANSFORM views PREPEND views/)
set(app place position api drafts filter_bar header ticket cases notes merge host search compare empty_store pages main)
list(TRANSFORM app PREPEND app/)
inquest_embed_modules(report_js ${views} report)
inquest_embed_modules(page_js ${views} ${app})
inquest_embed_modules(sign_in_js app/api app/sign_in)
inquest_embed_modules(stacks_js views/dom views/names stacks/graph stacks/tree stacks/main)

inquest_embed_library(chart_js chart.min.js /usr/share/javascript/chart.js libjs-chart.js)
inquest_embed_library(dagre_js dagre.min.js /usr/share/nodejs/dagre/dist node-dagre-layout node-graphlibrary node-lodash)
