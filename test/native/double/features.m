// Feature values, their providers, and the model description.
#import "double.h"

NSString *const MLModelCreatorDefinedKey = @"MLModelCreatorDefinedKey";

HOLDER(MLFeatureDescription, multiArrayConstraint)

@interface DoubleFeatureValue : MLFeatureValue {
 @public
  MLMultiArray *_array;
}
@end

@implementation MLFeatureValue
+ (id)featureValueWithMultiArray:(MLMultiArray *)array {
  if (array == nil) Violation(@"a feature value was made from nil");
  DoubleFeatureValue *value = [[DoubleFeatureValue new] autorelease];
  value->_array = [array retain];
  return value;
}
@end

@implementation DoubleFeatureValue
- (MLMultiArray *)multiArrayValue {
  return _array;
}
- (void)dealloc {
  [_array release];
  [super dealloc];
}
@end

@interface DoubleFeatureProvider : MLDictionaryFeatureProvider {
  NSDictionary *_values;
}
@end

@implementation MLDictionaryFeatureProvider
+ (id)alloc {
  return [DoubleFeatureProvider allocWithZone:NULL];
}
@end

@implementation DoubleFeatureProvider
- (id)initWithDictionary:(NSDictionary *)values error:(NSError **)error {
  _values = [values copy];
  return self;
}
- (MLFeatureValue *)featureValueForName:(NSString *)name {
  return [_values objectForKey:name];
}
- (void)dealloc {
  [_values release];
  [super dealloc];
}
@end

@interface DoubleBatchProvider : MLArrayBatchProvider {
  NSArray *_providers;
}
@end

@implementation MLArrayBatchProvider
+ (id)alloc {
  return [DoubleBatchProvider allocWithZone:NULL];
}
@end

@implementation DoubleBatchProvider
- (id)initWithFeatureProviderArray:(NSArray *)providers {
  _providers = [providers copy];
  return self;
}
- (NSInteger)count {
  return [_providers count];
}
- (id<MLFeatureProvider>)featuresAtIndex:(NSInteger)index {
  return [_providers objectAtIndex:index];
}
- (void)dealloc {
  [_providers release];
  [super dealloc];
}
@end

@implementation MLMultiArrayConstraint
@end

@interface DoubleConstraint : MLMultiArrayConstraint {
 @public
  NSDictionary *_spec;
}
@end

@implementation DoubleConstraint
- (NSArray *)shape {
  return [_spec objectForKey:@"shape"];
}
- (MLMultiArrayDataType)dataType {
  return DataTypeNamed([_spec objectForKey:@"dtype"]);
}
- (void)dealloc {
  [_spec release];
  [super dealloc];
}
@end

// A spec of no known type stands for an image or a string, which has no constraint.
static NSDictionary *DescribeFeatures(NSArray *specs) {
  NSMutableDictionary *features = [NSMutableDictionary dictionary];
  for (NSDictionary *spec in specs) {
    DoubleConstraint *constraint = [[DoubleConstraint new] autorelease];
    constraint->_spec = [spec retain];
    [features setObject:[DoubleMLFeatureDescription holding:[constraint dataType] ? constraint : nil]
                 forKey:[spec objectForKey:@"name"]];
  }
  return features;
}

@implementation MLModelDescription
@end

@interface DoubleModelDescription : MLModelDescription {
 @public
  NSDictionary *_recorded;
}
@end

@implementation DoubleModelDescription
- (NSDictionary *)inputDescriptionsByName {
  return DescribeFeatures([_recorded objectForKey:@"inputs"]);
}
- (NSDictionary *)outputDescriptionsByName {
  return DescribeFeatures([_recorded objectForKey:@"outputs"]);
}
- (NSDictionary *)metadata {
  if (HasFault(@"nil-metadata")) return nil;
  return @{@"MLModelAuthorKey" : @"", MLModelCreatorDefinedKey : [_recorded objectForKey:@"metadata"]};
}
- (void)dealloc {
  [_recorded release];
  [super dealloc];
}
@end

MLModelDescription *ModelDescription(NSDictionary *recorded) {
  DoubleModelDescription *description = [[DoubleModelDescription new] autorelease];
  description->_recorded = [recorded retain];
  return description;
}
