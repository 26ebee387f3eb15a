#include "js_values.h"

#include <algorithm>
#include <cmath>

namespace kev {
namespace {

constexpr double kLargestDimension = 0x7fffffff;

void Require(const Napi::Value &value, bool holds, const std::string &complaint) {
  if (!holds) throw Napi::TypeError::New(value.Env(), complaint);
}

const char *DTypeName(DType dtype) {
  switch (dtype) {
    case DType::kInt32:
      return "int32";
    case DType::kFloat16:
      return "float16";
    case DType::kFloat32:
      return "float32";
    case DType::kFloat64:
      return "float64";
    case DType::kUnsupported:
      break;
  }
  return "unsupported";
}

const char *DeviceName(DeviceKind kind) {
  switch (kind) {
    case DeviceKind::kCpu:
      return "cpu";
    case DeviceKind::kGpu:
      return "gpu";
    case DeviceKind::kNeuralEngine:
      return "neural-engine";
    case DeviceKind::kUnknown:
      break;
  }
  return "unknown";
}

DType DTypeOf(const Napi::Value &data) {
  if (!data.IsTypedArray()) return DType::kUnsupported;
  const napi_typedarray_type type = data.As<Napi::TypedArray>().TypedArrayType();
  if (type == napi_int32_array) return DType::kInt32;
  if (type == napi_uint16_array) return DType::kFloat16;
  if (type == napi_float32_array) return DType::kFloat32;
  return DType::kUnsupported;
}

Shape ReadShape(const Napi::Value &value, const std::string &subject) {
  const std::string complaint = subject + " needs a shape of positive integers";
  Require(value, value.IsArray(), complaint);
  const auto sizes = value.As<Napi::Array>();
  Shape shape;
  for (uint32_t axis = 0; axis < sizes.Length(); ++axis) {
    const Napi::Value item = sizes.Get(axis);
    const double size = item.IsNumber() ? item.As<Napi::Number>().DoubleValue() : 0;
    Require(value, size >= 1 && size <= kLargestDimension && size == std::floor(size), complaint);
    shape.push_back(static_cast<size_t>(size));
  }
  return shape;
}

Tensor ReadTensor(const std::string &name, const Napi::Value &value) {
  const std::string subject = "input \"" + name + "\"";
  Require(value, value.IsObject(), subject + " is not a tensor");
  const auto object = value.As<Napi::Object>();

  Tensor tensor;
  tensor.name = name;
  tensor.shape = ReadShape(object.Get("shape"), subject);
  const Napi::Value declared = object.Get("dtype");
  const Napi::Value data = object.Get("data");
  tensor.dtype = DTypeOf(data);
  const bool agrees = declared.StrictEquals(Napi::String::New(value.Env(), DTypeName(tensor.dtype)));
  Require(value, agrees && tensor.dtype != DType::kUnsupported, subject + " has data that does not match its dtype");

  // Unlike going through the ArrayBuffer, this also works for a view of shared memory.
  size_t length = 0;
  void *start = nullptr;
  const napi_status status = napi_get_typedarray_info(value.Env(), data, nullptr, &length, &start, nullptr, nullptr);
  NAPI_THROW_IF_FAILED(value.Env(), status, tensor);
  // A double cannot overflow here, and is exact for any length that an array can have.
  double expected = 1;
  for (size_t size : tensor.shape) expected *= static_cast<double>(size);
  Require(value, expected == static_cast<double>(length), subject + " has data that does not match its shape");

  const auto *bytes = static_cast<const uint8_t *>(start);
  tensor.bytes.assign(bytes, bytes + length * ElementSize(tensor.dtype));
  return tensor;
}

template <typename Item, typename Convert>
Napi::Array ToArray(Napi::Env env, const std::vector<Item> &items, Convert convert) {
  Napi::Array array = Napi::Array::New(env, items.size());
  for (uint32_t index = 0; index < items.size(); ++index) array.Set(index, convert(env, items[index]));
  return array;
}

Napi::Value ShapeToJs(Napi::Env env, const Shape &shape) {
  return ToArray(env, shape, [](Napi::Env, size_t size) { return static_cast<double>(size); });
}

Napi::Value TensorToJs(Napi::Env env, const Tensor &tensor) {
  Napi::ArrayBuffer buffer = Napi::ArrayBuffer::New(env, tensor.bytes.size());
  std::copy(tensor.bytes.begin(), tensor.bytes.end(), static_cast<uint8_t *>(buffer.Data()));
  const size_t length = tensor.bytes.size() / ElementSize(tensor.dtype);

  Napi::Object object = Napi::Object::New(env);
  object.Set("dtype", DTypeName(tensor.dtype));
  object.Set("shape", ShapeToJs(env, tensor.shape));
  if (tensor.dtype == DType::kInt32) {
    object.Set("data", Napi::Int32Array::New(env, length, buffer, 0));
  } else {
    object.Set("data", Napi::Float32Array::New(env, length, buffer, 0));
  }
  return object;
}

Napi::Value FeatureToJs(Napi::Env env, const Feature &feature) {
  Napi::Object object = Napi::Object::New(env);
  object.Set("name", feature.name);
  object.Set("dtype", DTypeName(feature.dtype));
  object.Set("shape", ShapeToJs(env, feature.shape));
  return object;
}

Napi::Value EntryToJs(Napi::Env env, const std::pair<std::string, std::string> &entry) {
  Napi::Array pair = Napi::Array::New(env, 2);
  pair.Set(0u, entry.first);
  pair.Set(1u, entry.second);
  return pair;
}

Napi::Value DeviceToJs(Napi::Env env, const Device &device) {
  Napi::Object object = Napi::Object::New(env);
  object.Set("kind", DeviceName(device.kind));
  if (device.cores) object.Set("cores", static_cast<double>(*device.cores));
  return object;
}

Napi::Value OperationToJs(Napi::Env env, const PlannedOperation &operation) {
  Napi::Object object = Napi::Object::New(env);
  object.Set("operator", operation.name);
  if (operation.device) object.Set("device", DeviceName(*operation.device));
  if (operation.cost) object.Set("cost", *operation.cost);
  return object;
}

}  // namespace

std::string ReadPath(const Napi::Value &value) {
  Require(value, value.IsString(), "a path must be a string");
  std::string path = value.As<Napi::String>().Utf8Value();
  Require(value, !path.empty() && path.find('\0') == std::string::npos, "a path must not be empty or contain NUL");
  return path;
}

std::string ReadFunctionName(const Napi::Value &value) {
  if (value.IsUndefined()) return "";
  std::string name = value.IsString() ? value.As<Napi::String>().Utf8Value() : "";
  Require(value, !name.empty() && name.find('\0') == std::string::npos, "a function's name must be text without NUL");
  return name;
}

Units ReadUnits(const Napi::Value &value) {
  const std::string name = value.IsString() ? value.As<Napi::String>().Utf8Value() : "";
  if (name == "all") return Units::kAll;
  if (name == "cpu") return Units::kCpu;
  if (name == "cpu-gpu") return Units::kCpuAndGpu;
  if (name == "cpu-ne") return Units::kCpuAndNeuralEngine;
  throw Napi::TypeError::New(value.Env(), "units must be all, cpu, cpu-gpu or cpu-ne");
}

Tensors ReadTensors(const Napi::Value &value) {
  Require(value, value.IsObject(), "inputs must be an object of tensors");
  const auto object = value.As<Napi::Object>();
  const Napi::Array names = object.GetPropertyNames();
  Tensors tensors;
  for (uint32_t index = 0; index < names.Length(); ++index) {
    const Napi::Value name = names.Get(index);
    tensors.push_back(ReadTensor(name.ToString().Utf8Value(), object.Get(name)));
  }
  return tensors;
}

std::vector<Tensors> ReadBatch(const Napi::Value &value) {
  Require(value, value.IsArray(), "a batch must be an array of inputs");
  const auto array = value.As<Napi::Array>();
  std::vector<Tensors> passes;
  for (uint32_t index = 0; index < array.Length(); ++index) passes.push_back(ReadTensors(array.Get(index)));
  return passes;
}

Napi::Value TensorsToJs(Napi::Env env, const Tensors &tensors) {
  Napi::Object object = Napi::Object::New(env);
  for (const Tensor &tensor : tensors) object.Set(tensor.name, TensorToJs(env, tensor));
  return object;
}

Napi::Value BatchToJs(Napi::Env env, const std::vector<Tensors> &passes) {
  return ToArray(env, passes, TensorsToJs);
}

Napi::Value DescriptionToJs(Napi::Env env, const Description &description) {
  Napi::Object object = Napi::Object::New(env);
  object.Set("inputs", ToArray(env, description.inputs, FeatureToJs));
  object.Set("outputs", ToArray(env, description.outputs, FeatureToJs));
  object.Set("metadata", ToArray(env, description.metadata, EntryToJs));
  return object;
}

Napi::Value DevicesToJs(Napi::Env env, const std::vector<Device> &devices) {
  return ToArray(env, devices, DeviceToJs);
}

Napi::Value PlanToJs(Napi::Env env, const std::optional<std::vector<PlannedOperation>> &plan) {
  if (!plan) return env.Undefined();
  return ToArray(env, *plan, OperationToJs);
}

}  // namespace kev
