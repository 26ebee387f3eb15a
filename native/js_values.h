// Converts between JS values and plain C++ ones, always by copying. JS thread only.
// src/engine/coreml/addon.ts describes the JS side.
#pragma once

#include <napi.h>

#include "model.h"

namespace kev {

// These throw Napi::TypeError on a value of the wrong form.
std::string ReadPath(const Napi::Value &value);
// Empty for undefined.
std::string ReadFunctionName(const Napi::Value &value);
Units ReadUnits(const Napi::Value &value);
Tensors ReadTensors(const Napi::Value &value);
std::vector<Tensors> ReadBatch(const Napi::Value &value);

Napi::Value TensorsToJs(Napi::Env env, const Tensors &tensors);
Napi::Value BatchToJs(Napi::Env env, const std::vector<Tensors> &passes);
Napi::Value DescriptionToJs(Napi::Env env, const Description &description);
Napi::Value DevicesToJs(Napi::Env env, const std::vector<Device> &devices);
Napi::Value PlanToJs(Napi::Env env, const std::optional<std::vector<PlannedOperation>> &plan);

}  // namespace kev
