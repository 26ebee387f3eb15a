// The compute devices, and which of them Core ML would choose for each operation.
#include <chrono>
#include <future>
#include <stdexcept>

#include "model.h"
#include "objc_support.h"

namespace kev {
namespace {

DeviceKind KindOf(id<MLComputeDeviceProtocol> device) {
  if ([device isKindOfClass:[MLCPUComputeDevice class]]) return DeviceKind::kCpu;
  if ([device isKindOfClass:[MLGPUComputeDevice class]]) return DeviceKind::kGpu;
  if ([device isKindOfClass:[MLNeuralEngineComputeDevice class]]) return DeviceKind::kNeuralEngine;
  return DeviceKind::kUnknown;
}

// The SDKs of Xcode 15.0 to 15.2 have no compute plan, and can still build the rest.
#if __has_include(<CoreML/MLComputePlan.h>)

// A waiting job keeps the process from exiting, so the wait needs an end.
constexpr std::chrono::minutes kLongestPlanWait{5};

struct PlanOutcome {
  std::vector<PlannedOperation> operations;
  std::optional<std::string> failure;
};

API_AVAILABLE(macos(14.4))
std::vector<PlannedOperation> ListOperations(MLComputePlan *plan, const std::string &name) {
  MLModelStructureProgramFunction *function = plan.modelStructure.program.functions[ToNSString(name)];
  if (function == nil) throw std::runtime_error("the model is not an ML Program with a " + name + " function");

  std::vector<PlannedOperation> operations;
  for (MLModelStructureProgramOperation *operation in function.block.operations) {
    PlannedOperation planned;
    planned.name = ToUtf8(operation.operatorName);
    id<MLComputeDeviceProtocol> device =
        [plan computeDeviceUsageForMLProgramOperation:operation].preferredComputeDevice;
    if (device != nil) planned.device = KindOf(device);
    MLComputePlanCost *cost = [plan estimatedCostOfMLProgramOperation:operation];
    if (cost != nil) planned.cost = cost.weight;
    operations.push_back(planned);
  }
  return operations;
}

// Runs on Core ML's queue, where an escaping exception would end the process.
API_AVAILABLE(macos(14.4))
PlanOutcome ReadPlan(MLComputePlan *plan, NSError *error, const std::string &function_name) {
  PlanOutcome outcome;
  try {
    Guarded([&] {
      if (plan == nil) Fail(error);
      outcome.operations = ListOperations(plan, function_name);
    });
  } catch (const std::exception &exception) {
    outcome.failure = exception.what();
  }
  return outcome;
}

API_AVAILABLE(macos(14.4))
std::vector<PlannedOperation> LoadPlan(const Target &target) {
  const std::string function_name = target.function_name.empty() ? "main" : target.function_name;
  // Shared, because the block outlives this call if the wait runs out.
  const auto promise = std::make_shared<std::promise<PlanOutcome>>();
  std::future<PlanOutcome> future = promise->get_future();
  void (^handler)(MLComputePlan *, NSError *) = ^(MLComputePlan *plan, NSError *error) {
    promise->set_value(ReadPlan(plan, error, function_name));
  };
  Guarded([&] {
    [MLComputePlan loadContentsOfURL:FolderUrl(target.compiled_path)
                       configuration:ConfigurationFor(target)
                   completionHandler:handler];
  });
  if (future.wait_for(kLongestPlanWait) != std::future_status::ready) throw std::runtime_error("it did not answer");
  PlanOutcome outcome = future.get();
  if (outcome.failure) throw std::runtime_error(*outcome.failure);
  return std::move(outcome.operations);
}

#endif

}  // namespace

std::vector<Device> ComputeDevices() {
  std::vector<Device> devices;
  Guarded([&] {
    // Unlike MLAllComputeDevices, this leaves out what only Vision and Apple's other frameworks may use.
    for (id<MLComputeDeviceProtocol> found in MLModel.availableComputeDevices) {
      Device device;
      device.kind = KindOf(found);
      if (device.kind == DeviceKind::kNeuralEngine)
        device.cores = ((MLNeuralEngineComputeDevice *)found).totalCoreCount;
      devices.push_back(device);
    }
  });
  return devices;
}

std::optional<std::vector<PlannedOperation>> ComputePlan([[maybe_unused]] const Target &target) {
#if __has_include(<CoreML/MLComputePlan.h>)
  if (@available(macOS 14.4, *)) return LoadPlan(target);
#endif
  return std::nullopt;
}

}  // namespace kev
