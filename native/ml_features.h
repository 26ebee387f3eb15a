// Converts between plain tensors and Core ML's features. Call these inside Guarded.
#pragma once

#include "objc_support.h"

namespace kev {

id<MLFeatureProvider> ToFeatures(const Tensors &inputs);

// Reads each of the declared outputs. Floating ones come back as float32.
Tensors FromFeatures(id<MLFeatureProvider> features, const std::vector<Feature> &outputs);

Description Describe(MLModelDescription *description);

}  // namespace kev
