// The functions that Node sees. src/engine/coreml/addon.ts describes them.
// The addon keeps no global state: any number of workers may load it, and nothing is destroyed at exit.
#include <fcntl.h>
#include <napi.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "job.h"
#include "js_values.h"
#include "model.h"

namespace kev {
namespace {

// Equal to ADDON_INTERFACE_VERSION in addon.ts.
constexpr int kInterfaceVersion = 3;

// The methods and every running job share the model, so garbage collection cannot free it under a job.
Napi::Value ModelToJs(Napi::Env env, const std::shared_ptr<Model> &model) {
  const auto predict = [model](const Napi::CallbackInfo &info) {
    auto work = [model, inputs = ReadTensors(info[0])] { return model->Predict(inputs); };
    return StartJob(info.Env(), std::move(work), TensorsToJs);
  };
  const auto predict_batch = [model](const Napi::CallbackInfo &info) {
    auto work = [model, passes = ReadBatch(info[0])] { return model->PredictBatch(passes); };
    return StartJob(info.Env(), std::move(work), BatchToJs);
  };
  const auto close = [model](const Napi::CallbackInfo &info) {
    auto work = [model] {
      model->Close();
      return nullptr;
    };
    return StartJob(info.Env(), std::move(work), [](Napi::Env env, std::nullptr_t) { return env.Undefined(); });
  };

  Napi::Object object = Napi::Object::New(env);
  object.Set("description", DescriptionToJs(env, model->description()));
  object.Set("predict", Napi::Function::New(env, predict, "predict"));
  object.Set("predictBatch", Napi::Function::New(env, predict_batch, "predictBatch"));
  object.Set("close", Napi::Function::New(env, close, "close"));
  return object;
}

Napi::Value JsOsVersion(const Napi::CallbackInfo &info) {
  try {
    return Napi::String::New(info.Env(), OsVersion());
  } catch (const std::runtime_error &error) {
    throw Napi::Error::New(info.Env(), error.what());
  }
}

Napi::Value JsCompile(const Napi::CallbackInfo &info) {
  auto work = [path = ReadPath(info[0])] { return Compile(path); };
  auto convert = [](Napi::Env env, const std::string &path) { return Napi::String::New(env, path); };
  return StartJob(info.Env(), std::move(work), convert);
}

Target ReadTarget(const Napi::CallbackInfo &info) {
  return {ReadPath(info[0]), ReadUnits(info[1]), ReadFunctionName(info[2])};
}

Napi::Value JsLoad(const Napi::CallbackInfo &info) {
  auto work = [target = ReadTarget(info)] { return std::make_shared<Model>(target); };
  return StartJob(info.Env(), std::move(work), ModelToJs);
}

Napi::Value JsComputeDevices(const Napi::CallbackInfo &info) {
  return StartJob(info.Env(), ComputeDevices, DevicesToJs);
}

Napi::Value JsComputePlan(const Napi::CallbackInfo &info) {
  auto work = [target = ReadTarget(info)] { return ComputePlan(target); };
  return StartJob(info.Env(), std::move(work), PlanToJs);
}

// There is no way back, on purpose: C's buffer may hold Core ML's chatter until the process exits.
Napi::Value JsDivertStdout(const Napi::CallbackInfo &info) {
  std::fflush(stdout);
  const int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (saved < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) {
    const std::string reason = std::strerror(errno);
    if (saved >= 0) close(saved);
    throw Napi::Error::New(info.Env(), "cannot redirect standard output: " + reason);
  }
  return Napi::Number::New(info.Env(), saved);
}

}  // namespace
}  // namespace kev

static Napi::Object Init(Napi::Env env, Napi::Object exports) {
  exports.Set("interfaceVersion", kev::kInterfaceVersion);
  exports.Set("osVersion", Napi::Function::New(env, kev::JsOsVersion, "osVersion"));
  exports.Set("compile", Napi::Function::New(env, kev::JsCompile, "compile"));
  exports.Set("load", Napi::Function::New(env, kev::JsLoad, "load"));
  exports.Set("computeDevices", Napi::Function::New(env, kev::JsComputeDevices, "computeDevices"));
  exports.Set("computePlan", Napi::Function::New(env, kev::JsComputePlan, "computePlan"));
  exports.Set("divertStdout", Napi::Function::New(env, kev::JsDivertStdout, "divertStdout"));
  return exports;
}

NODE_API_MODULE(kev_coreml, Init)
