// Compute devices, and a made-up plan of four operations.
#import "double.h"

@implementation MLCPUComputeDevice
@end

@implementation MLGPUComputeDevice
@end

@implementation MLNeuralEngineComputeDevice
- (NSInteger)totalCoreCount {
  return 16;
}
@end

static id Device(Class kind) {
  return [[kind new] autorelease];
}

@implementation MLModel (ComputeDevice)
+ (NSArray *)availableComputeDevices {
  BeginStep(@"devices");
  NSError *ignored = nil;
  InjectFault(@"devices", &ignored);
  id cpu = Device([MLCPUComputeDevice class]);
  if (HasFault(@"cpu-only")) return @[ cpu ];
  return @[ Device([MLNeuralEngineComputeDevice class]), Device([MLGPUComputeDevice class]), cpu ];
}
@end

HOLDER(MLModelStructureProgramOperation, operatorName)
HOLDER(MLModelStructureProgramBlock, operations)
HOLDER(MLModelStructureProgramFunction, block)
HOLDER(MLModelStructureProgram, functions)
HOLDER(MLModelStructure, program)
HOLDER(MLComputePlanDeviceUsage, preferredComputeDevice)

@implementation MLComputePlanCost
- (double)weight {
  return 0.25;
}
@end

HOLDER(MLComputePlan, function)

@implementation MLComputePlan (Loading)
+ (void)loadContentsOfURL:(NSURL *)url
            configuration:(MLModelConfiguration *)configuration
        completionHandler:(void (^)(MLComputePlan *, NSError *))handler {
  BeginStep(@"plan");
  LogEvent(@{@"event" : @"plan", @"path" : [url path], @"units" : @([configuration computeUnits])});
  // Core ML throws on its own queue here, where nobody can catch it.
  if (RecordingsOfCompiled([url path], NULL) == nil) Violation(@"a plan was asked of something that is not compiled");
  NSError *error = nil;
  const BOOL failed = InjectFault(@"plan", &error);

  // Blocks do not retain what they capture on this runtime.
  [error retain];
  NSString *function = [[configuration functionName] ?: @"main" retain];
  void (^kept)(MLComputePlan *, NSError *) = Block_copy(handler);
  RunOnAnotherThread(^{
    kept(failed ? nil : [DoubleMLComputePlan holding:function], [error autorelease]);
    [function release];
    Block_release(kept);
  });
}

- (MLModelStructure *)modelStructure {
  if (HasFault(@"structure-exception"))
    [NSException raise:NSInternalInconsistencyException format:@"injected exception"];
  if (HasFault(@"nil-program")) return [DoubleMLModelStructure holding:nil];
  NSMutableArray *operations = [NSMutableArray array];
  for (NSString *name in @[ @"const", @"ios17.gather", @"ios17.linear", @"ios17.softmax" ]) {
    [operations addObject:[DoubleMLModelStructureProgramOperation holding:name]];
  }
  id function = [DoubleMLModelStructureProgramFunction holding:[DoubleMLModelStructureProgramBlock holding:operations]];
  NSDictionary *functions = @{[(DoubleMLComputePlan *)self function] : function};
  return [DoubleMLModelStructure holding:[DoubleMLModelStructureProgram holding:functions]];
}

- (MLComputePlanDeviceUsage *)computeDeviceUsageForMLProgramOperation:(MLModelStructureProgramOperation *)operation {
  NSDictionary *devices = @{
    @"ios17.gather" : Device([MLCPUComputeDevice class]),
    @"ios17.linear" : Device([MLNeuralEngineComputeDevice class]),
    @"ios17.softmax" : Device([MLGPUComputeDevice class]),
  };
  id device = [devices objectForKey:[operation operatorName]];
  return device ? [DoubleMLComputePlanDeviceUsage holding:device] : nil;
}

- (MLComputePlanCost *)estimatedCostOfMLProgramOperation:(MLModelStructureProgramOperation *)operation {
  const BOOL known = [@[ @"ios17.gather", @"ios17.linear" ] containsObject:[operation operatorName]];
  return known ? [[MLComputePlanCost new] autorelease] : nil;
}
@end
