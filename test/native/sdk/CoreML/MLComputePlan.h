// The part of Core ML that came with macOS 14.4. Import CoreML.h instead.
#pragma once

#pragma clang assume_nonnull begin

API_AVAILABLE(macos(14.4))
@interface MLModelStructureProgramOperation : NSObject
@property(readonly, copy, nonatomic) NSString *operatorName;
@end

API_AVAILABLE(macos(14.4))
@interface MLModelStructureProgramBlock : NSObject
@property(readonly, copy, nonatomic) NSArray<MLModelStructureProgramOperation *> *operations;
@end

API_AVAILABLE(macos(14.4))
@interface MLModelStructureProgramFunction : NSObject
@property(readonly, strong, nonatomic) MLModelStructureProgramBlock *block;
@end

API_AVAILABLE(macos(14.4))
@interface MLModelStructureProgram : NSObject
@property(readonly, copy, nonatomic) NSDictionary<NSString *, MLModelStructureProgramFunction *> *functions;
@end

API_AVAILABLE(macos(14.4))
@interface MLModelStructure : NSObject
@property(readonly, strong, nonatomic, nullable) MLModelStructureProgram *program;
@end

API_AVAILABLE(macos(14.4))
@interface MLComputePlanDeviceUsage : NSObject
@property(readonly, strong, nonatomic) id<MLComputeDeviceProtocol> preferredComputeDevice;
@end

API_AVAILABLE(macos(14.4))
@interface MLComputePlanCost : NSObject
@property(readonly, assign, nonatomic) double weight;
@end

API_AVAILABLE(macos(14.4))
@interface MLComputePlan : NSObject
+ (void)loadContentsOfURL:(NSURL *)url
            configuration:(MLModelConfiguration *)configuration
        completionHandler:(void (^)(MLComputePlan *_Nullable computePlan, NSError *_Nullable error))handler;
- (nullable MLComputePlanCost *)estimatedCostOfMLProgramOperation:(MLModelStructureProgramOperation *)operation;
- (nullable MLComputePlanDeviceUsage *)computeDeviceUsageForMLProgramOperation:
    (MLModelStructureProgramOperation *)operation;
@property(readonly, strong, nonatomic) MLModelStructure *modelStructure;
@end

#pragma clang assume_nonnull end
