import { defaultPayloadConverter, type Payload, type PayloadConverter } from '@temporalio/workflow';

/**
 * By default, one signal whose input cannot be decoded fails every later task of its workflow. Here the input becomes
 * an empty object, which the handlers ignore as they do any other wrong input.
 */
export const payloadConverter: PayloadConverter = {
  toPayload: (value) => defaultPayloadConverter.toPayload(value),
  fromPayload<Value>(payload: Payload): Value {
    try {
      return defaultPayloadConverter.fromPayload(payload);
    } catch {
      return {} as Value;
    }
  },
};
