appId: org.example.kev-triage
npmRebuild: false

# Workers and native code read real files, and from there they can import only other real files.
asarUnpack:
  - node_modules/**

files:
  - &app "{main.js,index.html,page.js,page.css}"
  # Without transformers, kev-serve uses the tokenizer inside it directly. That spares its image and browser libraries.
  - "!**/node_modules/{@huggingface/transformers,@huggingface/jinja,onnxruntime-web,sharp,@img}{,/**}"
  # The server, the command and the addon's build tools.
  - "!**/node_modules/{fastify,@fastify,prom-client,node-gyp,node-addon-api}{,/**}"

# onnxruntime-node holds the binaries of five systems, and kev-serve's prebuilds those of two.
# Each list repeats the app's files: one that only excludes would take in the whole folder.
mac:
  minimumSystemVersion: "14.0"
  files:
    - *app
    - "!**/node_modules/onnxruntime-node/bin/*/!(darwin){,/**}"
    - "!**/node_modules/onnxruntime-node/bin/*/darwin/!(${arch}){,/**}"
    - "!**/node_modules/kev-serve/prebuilds/!(darwin-${arch}){,/**}"
    # A second copy of libonnxruntime.1.dylib, which is the name that the binding loads.
    - "!**/node_modules/onnxruntime-node/bin/**/libonnxruntime.*.*.*.dylib"
linux:
  files:
    - *app
    - "!**/node_modules/onnxruntime-node/bin/*/!(linux){,/**}"
    - "!**/node_modules/onnxruntime-node/bin/*/linux/!(${arch}){,/**}"
    - "!**/node_modules/onnxruntime-node/bin/**/libonnxruntime_providers_*"
    - "!**/node_modules/kev-serve/prebuilds{,/**}"
win:
  files:
    - *app
    - "!**/node_modules/onnxruntime-node/bin/*/!(win32){,/**}"
    - "!**/node_modules/onnxruntime-node/bin/*/win32/!(${arch}){,/**}"
    - "!**/node_modules/kev-serve/prebuilds{,/**}"
