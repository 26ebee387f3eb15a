import { asKevError } from '../../core/errors.js';
import type { TaskCall, TaskReply } from './isolate.js';
import { TASKS } from './tasks.js';

// The child's side of isolate.ts: one task, one reply. It then ends by itself, so that a crash at exit shows too.

const leave = (): never => process.exit(1);
process.once('disconnect', leave);

process.once('message', async ({ task, argument }: TaskCall) => {
  const reply: TaskReply = await TASKS[task](argument as never).then(
    (result) => ({ result }),
    (failure) => {
      const { code, message } = asKevError(failure);
      return { error: { code, message } };
    },
  );
  process.send?.(reply, () => process.off('disconnect', leave).disconnect());
});
