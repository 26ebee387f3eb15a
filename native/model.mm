#include "model.h"

#include <stdexcept>

#include "ml_features.h"
#include "objc_support.h"

namespace kev {

std::string OsVersion() {
  std::string version;
  Guarded([&] { version = ToUtf8([NSProcessInfo processInfo].operatingSystemVersionString); });
  return version;
}

std::string Compile(const std::string &package_path) {
  std::string compiled_path;
  Guarded([&] {
    // Apple now prefers the asynchronous form, but an exception on Core ML's own queue could not be caught.
    NSError *error = nil;
    NSURL *compiled = [MLModel compileModelAtURL:FolderUrl(package_path) error:&error];
    if (compiled == nil) Fail(error);
    compiled_path = ToUtf8(compiled.path);
  });
  return compiled_path;
}

struct Model::Loaded {
  MLModel *model;
};

Model::Model(const Target &target) {
  Guarded([&] {
    NSError *error = nil;
    MLModel *model = [MLModel modelWithContentsOfURL:FolderUrl(target.compiled_path)
                                       configuration:ConfigurationFor(target)
                                               error:&error];
    if (model == nil) Fail(error);
    description_ = Describe(model.modelDescription);
    loaded_ = std::make_unique<Loaded>();
    loaded_->model = model;
  });
}

Model::~Model() {
  try {
    Close();
  } catch (const std::exception &) {
    // Nobody is left to tell.
  }
}

const Model::Loaded &Model::loaded() const {
  if (!loaded_) throw std::runtime_error("the model is closed");
  return *loaded_;
}

Tensors Model::Predict(const Tensors &inputs) {
  const std::lock_guard<std::mutex> turn(mutex_);
  Tensors outputs;
  Guarded([&] {
    MLModel *model = loaded().model;
    NSError *error = nil;
    id<MLFeatureProvider> result = [model predictionFromFeatures:ToFeatures(inputs) error:&error];
    if (result == nil) Fail(error);
    outputs = FromFeatures(result, description_.outputs);
  });
  return outputs;
}

std::vector<Tensors> Model::PredictBatch(const std::vector<Tensors> &passes) {
  const std::lock_guard<std::mutex> turn(mutex_);
  std::vector<Tensors> outputs;
  Guarded([&] {
    MLModel *model = loaded().model;
    NSMutableArray<id<MLFeatureProvider>> *inputs = [NSMutableArray array];
    for (const Tensors &pass : passes) [inputs addObject:ToFeatures(pass)];
    MLArrayBatchProvider *batch = [[MLArrayBatchProvider alloc] initWithFeatureProviderArray:inputs];
    NSError *error = nil;
    id<MLBatchProvider> results = [model predictionsFromBatch:batch error:&error];
    if (results == nil) Fail(error);
    const auto count = static_cast<NSInteger>(passes.size());
    if (results.count != count) throw std::runtime_error("it did not answer every input of a batch");
    for (NSInteger index = 0; index < count; ++index) {
      outputs.push_back(FromFeatures([results featuresAtIndex:index], description_.outputs));
    }
  });
  return outputs;
}

void Model::Close() {
  const std::lock_guard<std::mutex> turn(mutex_);
  Guarded([&] { loaded_.reset(); });
}

}  // namespace kev
