{
  "targets": [
    {
      "target_name": "kev_coreml",
      "conditions": [
        ["OS=='mac'", {
          "sources": [
            "addon.cc",
            "compute_plan.mm",
            "js_values.cc",
            "ml_features.mm",
            "model.mm",
            "objc_support.mm",
            "tensor.cc",
          ],
          "include_dirs": ["../node_modules/node-addon-api"],
          "defines": [
            "NAPI_VERSION=8",
            "NAPI_CPP_EXCEPTIONS",
            # Electron forbids buffers outside V8's memory cage.
            "NODE_API_NO_EXTERNAL_BUFFERS_ALLOWED",
            # Otherwise terminating a worker in the middle of a job aborts the process.
            "NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS",
          ],
          "link_settings": {
            "libraries": ["-framework CoreML", "-framework Foundation"],
          },
          "xcode_settings": {
            "CLANG_CXX_LANGUAGE_STANDARD": "c++17",
            "CLANG_CXX_LIBRARY": "libc++",
            "CLANG_ENABLE_OBJC_ARC": "YES",
            "GCC_ENABLE_CPP_EXCEPTIONS": "YES",
            # Apple's runtime matches exceptions by the address of their type_info. Without RTTI the addon would get
            # private copies of those, and `catch (const std::exception &)` would miss what libc++ and Core ML throw.
            "GCC_ENABLE_CPP_RTTI": "YES",
            "GCC_SYMBOLS_PRIVATE_EXTERN": "YES",
            "MACOSX_DEPLOYMENT_TARGET": "14.0",
          },
        }, {
          "type": "none",
        }],
      ],
    },
  ],
}
