// MLModel and its configuration.
#import "double.h"

@interface DoubleConfiguration : MLModelConfiguration {
  NSNumber *_units;
  NSString *_function;
}
@end

@implementation MLModelConfiguration
+ (id)alloc {
  return [DoubleConfiguration allocWithZone:NULL];
}
@end

@implementation DoubleConfiguration
- (MLComputeUnits)computeUnits {
  return _units ? [_units integerValue] : MLComputeUnitsAll;
}
- (void)setComputeUnits:(MLComputeUnits)units {
  ASSIGN(_units, @(units));
}
- (NSString *)functionName {
  return _function;
}
- (void)setFunctionName:(NSString *)name {
  ASSIGN(_function, name);
}
- (void)dealloc {
  [_function release];
  [_units release];
  [super dealloc];
}
@end

@interface DoubleModel : MLModel {
 @public
  NSString *_recordings;
  MLModelDescription *_description;
  int _calls;
}
@end

@implementation MLModel
+ (id)modelWithContentsOfURL:(NSURL *)url configuration:(MLModelConfiguration *)configuration error:(NSError **)error {
  BeginStep(@"load");
  NSString *function = [configuration functionName];
  NSMutableDictionary *event = [NSMutableDictionary
      dictionaryWithDictionary:@{@"event" : @"load", @"path" : [url path], @"units" : @([configuration computeUnits])}];
  if (function) [event setObject:function forKey:@"function"];
  LogEvent(event);
  if (InjectFault(@"load", error) || (function && InjectFault(@"function", error))) return nil;
  if ([configuration computeUnits] == MLComputeUnitsCPUAndNeuralEngine && InjectFault(@"neural-engine", error))
    return nil;
  NSString *recordings = RecordingsOfCompiled([url path], error);
  if (recordings == nil) return nil;
  if (function) recordings = [recordings stringByAppendingPathComponent:function];
  NSDictionary *recorded = ReadJson([recordings stringByAppendingPathComponent:@"description.json"]);
  if (recorded == nil) return Refuse(error, kGenericError, @"The double cannot load.", @"This model was not recorded.");

  DoubleModel *model = [[DoubleModel new] autorelease];
  model->_recordings = [recordings retain];
  model->_description = [ModelDescription(recorded) retain];
  return model;
}
@end

@implementation DoubleModel
- (MLModelDescription *)modelDescription {
  return _description;
}

- (id<MLFeatureProvider>)predictionFromFeatures:(id<MLFeatureProvider>)input error:(NSError **)error {
  MLArrayBatchProvider *batch = [[[MLArrayBatchProvider alloc] initWithFeatureProviderArray:@[ input ]] autorelease];
  return [[self predictionsFromBatch:batch error:error] featuresAtIndex:0];
}

- (id<MLBatchProvider>)predictionsFromBatch:(id<MLBatchProvider>)batch error:(NSError **)error {
  BeginStep(@"predict");
  LogEvent(@{@"event" : @"predict", @"passes" : @([batch count])});
  // An injected exception must not leave the model marked as busy, so it comes before the marked stretch.
  if (InjectFault(@"predict", error)) return nil;

  if (__sync_add_and_fetch(&_calls, 1) != 1) Violation(@"two calls to one model overlap");
  if (HasFault(@"linger")) usleep(20000);
  NSMutableArray *results = [NSMutableArray array];
  for (NSInteger index = 0; results && index < [batch count]; ++index) {
    id<MLFeatureProvider> result = Replay(_recordings, _description, [batch featuresAtIndex:index], error);
    if (result == nil) results = nil;
    [results insertObject:result atIndex:HasFault(@"reversed-batch") ? 0 : index];
  }
  __sync_sub_and_fetch(&_calls, 1);
  if (HasFault(@"short-batch")) [results removeLastObject];
  return results ? [[[MLArrayBatchProvider alloc] initWithFeatureProviderArray:results] autorelease] : nil;
}

- (void)dealloc {
  [_recordings release];
  [_description release];
  [super dealloc];
}
@end
