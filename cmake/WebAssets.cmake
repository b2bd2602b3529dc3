# The pages are compiled in, so that they need no external file or network request.
inquest_embed(render stacks_html src/render/web/stacks.html)
inquest_embed(render stacks_js src/render/web/stacks.js)
inquest_embed(render style_css src/render/web/style.css)
inquest_embed(render page_html src/render/web/app/index.html)

# Joins JavaScript modules, given in dependency order, into one script. Their top-level names must differ.
function(inquest_embed_modules name)
  foreach(module IN LISTS ARGN)
    set(path ${PROJECT_SOURCE_DIR}/src/render/web/${module}.js)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} source)
    string(REGEX REPLACE "\nimport [^;]*;" "" source "${source}")
    string(REPLACE "\nexport " "\n" source "${source}")
    string(APPEND script "${source}")
  endforeach()
  file(CONFIGURE OUTPUT web/${name} @ONLY CONTENT "(() => {\n\"use strict\";\n@script@})();\n")
  inquest_embed(render ${name} ${PROJECT_BINARY_DIR}/web/${name})
endfunction()

set(views views/dom views/words views/charts views/rates views/case views/cluster views/overview)
inquest_embed_modules(report_js ${views} report)
inquest_embed_modules(page_js ${views} app/place app/filter_bar app/notes app/lists app/main)

# Chart.js comes from Debian's libjs-chart.js. Every page that embeds it also embeds its licence.
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
find_file(CHART_JS_LICENCE copyright PATHS /usr/share/doc/libjs-chart.js NO_DEFAULT_PATH REQUIRED)
file(READ ${CHART_JS} chart_script)
file(READ ${CHART_JS_LICENCE} chart_licence)
string(REPLACE "*/" "* /" chart_licence "${chart_licence}")
file(CONFIGURE OUTPUT web/chart_js @ONLY CONTENT "/*\n@chart_licence@*/\n@chart_script@\n")
inquest_embed(render chart_js ${PROJECT_BINARY_DIR}/web/chart_js)
set_source_files_properties(${PROJECT_BINARY_DIR}/embedded/chart_js.cpp ${PROJECT_BINARY_DIR}/embedded/page_js.cpp
  PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
