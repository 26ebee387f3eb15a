import type { ComputeUnits } from '../../core/options.js';
import type { Shape, Tensor, Tensors } from '../../core/tensor.js';

/** Equal to kInterfaceVersion in native/addon.cc. Raise both when an older binary would not fit this file. */
export const ADDON_INTERFACE_VERSION = 3;

export type DeviceKind = 'cpu' | 'gpu' | 'neural-engine' | 'unknown';

export interface ComputeDevice {
  readonly kind: DeviceKind;
  /** Stated only for the Neural Engine. */
  readonly cores?: number;
}

export interface PlannedOperation {
  /** As Core ML names it, such as `ios17.linear`. */
  readonly operator: string;
  /** Where Core ML expects to run it. Absent for constants, and wherever Core ML does not say. */
  readonly device?: DeviceKind;
  /** Its estimated share of the whole model's cost, from 0 to 1. */
  readonly cost?: number;
}

export interface NativeFeature {
  readonly name: string;
  /** `unsupported` stands for images, strings and the other features that are not tensors of a known type. */
  readonly dtype: Tensor['dtype'] | 'float64' | 'unsupported';
  readonly shape: Shape;
}

/** Features are sorted by name. */
export interface NativeDescription {
  readonly inputs: readonly NativeFeature[];
  readonly outputs: readonly NativeFeature[];
  readonly metadata: readonly (readonly [key: string, value: string])[];
}

/** Inputs are copied before a call returns. Overlapping calls are safe, but run in no promised order. */
export interface NativeModel {
  readonly description: NativeDescription;
  predict(inputs: Tensors): Promise<Tensors>;
  /** Several passes in one call, which Core ML may overlap. They succeed or fail together. */
  predictBatch(passes: readonly Tensors[]): Promise<Tensors[]>;
  close(): Promise<void>;
}

/** What native/addon.cc exports. Whatever returns a promise runs off the JS thread. */
export interface Addon {
  readonly interfaceVersion: number;
  /** Foundation's wording, which is localized: "Version 14.5 (Build 23F79)". */
  osVersion(): string;
  /** Resolves to a temporary `.mlmodelc` folder, which the caller must move or remove. */
  compile(packagePath: string): Promise<string>;
  load(compiledPath: string, units: ComputeUnits, functionName?: string): Promise<NativeModel>;
  computeDevices(): Promise<ComputeDevice[]>;
  /** Undefined before macOS 14.4. Core ML aborts the process unless the path holds a compiled model. */
  computePlan(
    compiledPath: string,
    units: ComputeUnits,
    functionName?: string,
  ): Promise<PlannedOperation[] | undefined>;
  /** Points descriptor 1 at standard error for good, and returns a descriptor for the real standard output. */
  divertStdout(): number;
}
