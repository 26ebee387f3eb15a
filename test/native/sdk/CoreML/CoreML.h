// Stands in for Apple's header with only what the addon uses. The double implements it.
// sdk-metadata.test.ts checks these declarations against metadata generated from the real SDK.
#pragma once

#import <Foundation/Foundation.h>

#pragma clang assume_nonnull begin

typedef NS_ENUM(NSInteger, MLComputeUnits) {
  MLComputeUnitsCPUOnly = 0,
  MLComputeUnitsCPUAndGPU = 1,
  MLComputeUnitsAll = 2,
  MLComputeUnitsCPUAndNeuralEngine API_AVAILABLE(macos(13.0)) = 3,
};

typedef NS_ENUM(NSInteger, MLMultiArrayDataType) {
  MLMultiArrayDataTypeDouble = 65600,
  MLMultiArrayDataTypeFloat32 = 65568,
  MLMultiArrayDataTypeFloat16 API_AVAILABLE(macos(12.0)) = 65552,
  MLMultiArrayDataTypeInt32 = 131104,
};

@interface MLMultiArray : NSObject
- (nullable instancetype)initWithShape:(NSArray<NSNumber *> *)shape
                              dataType:(MLMultiArrayDataType)dataType
                                 error:(NSError **)error;
- (void)getBytesWithHandler:(void(NS_NOESCAPE ^)(const void *bytes, NSInteger size))handler API_AVAILABLE(macos(12.3));
- (void)getMutableBytesWithHandler:(void(NS_NOESCAPE ^)(void *bytes, NSInteger size, NSArray<NSNumber *> *strides))
                                       handler API_AVAILABLE(macos(12.3));
@property(readonly, nonatomic) MLMultiArrayDataType dataType;
@property(readonly, nonatomic) NSArray<NSNumber *> *shape;
@property(readonly, nonatomic) NSArray<NSNumber *> *strides;
@end

@interface MLFeatureValue : NSObject
+ (instancetype)featureValueWithMultiArray:(MLMultiArray *)value;
@property(readonly, nullable, nonatomic) MLMultiArray *multiArrayValue;
@end

@protocol MLFeatureProvider
- (nullable MLFeatureValue *)featureValueForName:(NSString *)featureName;
@end

@interface MLDictionaryFeatureProvider : NSObject <MLFeatureProvider>
- (nullable instancetype)initWithDictionary:(NSDictionary<NSString *, id> *)dictionary error:(NSError **)error;
@end

@protocol MLBatchProvider
@property(readonly, nonatomic) NSInteger count;
- (id<MLFeatureProvider>)featuresAtIndex:(NSInteger)index;
@end

@interface MLArrayBatchProvider : NSObject <MLBatchProvider>
- (instancetype)initWithFeatureProviderArray:(NSArray<id<MLFeatureProvider>> *)array;
@end

@interface MLMultiArrayConstraint : NSObject
@property(readonly, nonatomic) NSArray<NSNumber *> *shape;
@property(readonly, nonatomic) MLMultiArrayDataType dataType;
@end

@interface MLFeatureDescription : NSObject
@property(readonly, nullable, nonatomic) MLMultiArrayConstraint *multiArrayConstraint;
@end

FOUNDATION_EXPORT NSString *const MLModelCreatorDefinedKey;

@interface MLModelDescription : NSObject
@property(readonly, nonatomic) NSDictionary<NSString *, MLFeatureDescription *> *inputDescriptionsByName;
@property(readonly, nonatomic) NSDictionary<NSString *, MLFeatureDescription *> *outputDescriptionsByName;
@property(readonly, nonatomic) NSDictionary<NSString *, id> *metadata;
@end

@interface MLModelConfiguration : NSObject
@property(readwrite) MLComputeUnits computeUnits;
// As in the SDKs before 15, functionName is not declared. The addon must choose a function without it.
@end

API_AVAILABLE(macos(14.0))
@protocol MLComputeDeviceProtocol <NSObject>
@end

API_AVAILABLE(macos(14.0))
@interface MLCPUComputeDevice : NSObject <MLComputeDeviceProtocol>
@end

API_AVAILABLE(macos(14.0))
@interface MLGPUComputeDevice : NSObject <MLComputeDeviceProtocol>
@end

API_AVAILABLE(macos(14.0))
@interface MLNeuralEngineComputeDevice : NSObject <MLComputeDeviceProtocol>
@property(readonly, assign, nonatomic) NSInteger totalCoreCount;
@end

@interface MLModel : NSObject
+ (nullable NSURL *)compileModelAtURL:(NSURL *)modelURL error:(NSError **)error;
+ (nullable instancetype)modelWithContentsOfURL:(NSURL *)url
                                  configuration:(MLModelConfiguration *)configuration
                                          error:(NSError **)error;
- (nullable id<MLFeatureProvider>)predictionFromFeatures:(id<MLFeatureProvider>)input error:(NSError **)error;
- (nullable id<MLBatchProvider>)predictionsFromBatch:(id<MLBatchProvider>)inputBatch error:(NSError **)error;
@property(readonly, nonatomic) MLModelDescription *modelDescription;
@property(class, readonly, nonatomic, copy)
    NSArray<id<MLComputeDeviceProtocol>> *availableComputeDevices API_AVAILABLE(macos(14.0));
@end

#pragma clang assume_nonnull end

// Removing that file gives the SDK of macOS 14.0.
#if __has_include(<CoreML/MLComputePlan.h>)
#import <CoreML/MLComputePlan.h>
#endif
