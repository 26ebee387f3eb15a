// Core ML behind a plain C++ interface, so that Objective-C and Node-API never meet in one file.
// Calls block, and report every failure as std::runtime_error.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tensor.h"

namespace kev {

enum class Units { kAll, kCpu, kCpuAndGpu, kCpuAndNeuralEngine };

enum class DeviceKind { kCpu, kGpu, kNeuralEngine, kUnknown };

struct Device {
  DeviceKind kind = DeviceKind::kUnknown;
  std::optional<long> cores;
};

struct PlannedOperation {
  std::string name;
  std::optional<DeviceKind> device;
  std::optional<double> cost;
};

struct Feature {
  std::string name;
  DType dtype = DType::kUnsupported;
  Shape shape;
};

// Features are sorted by name.
struct Description {
  std::vector<Feature> inputs;
  std::vector<Feature> outputs;
  std::vector<std::pair<std::string, std::string>> metadata;
};

// A compiled model, and how to run it. An empty function name means the model's default.
struct Target {
  std::string compiled_path;
  Units units = Units::kAll;
  std::string function_name;
};

std::string OsVersion();

// Returns the path of a temporary .mlmodelc folder.
std::string Compile(const std::string &package_path);

std::vector<Device> ComputeDevices();

// Empty where the OS, or the SDK that built the addon, is older than 14.4.
std::optional<std::vector<PlannedOperation>> ComputePlan(const Target &target);

// Safe to use from several threads: Core ML allows one call at a time per model, so calls take turns.
class Model {
 public:
  explicit Model(const Target &target);
  ~Model();

  const Description &description() const { return description_; }
  Tensors Predict(const Tensors &inputs);
  std::vector<Tensors> PredictBatch(const std::vector<Tensors> &passes);
  void Close();

 private:
  struct Loaded;

  const Loaded &loaded() const;

  Description description_;
  std::mutex mutex_;
  std::unique_ptr<Loaded> loaded_;
};

}  // namespace kev
