# The pages are compiled in, so that they need no file or request from outside.
inquest_embed(render stacks_html src/render/web/stacks.html)
inquest_embed(render stacks_js src/render/web/stacks.js)
