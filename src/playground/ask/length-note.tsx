import { useContext, useEffect, useState } from 'preact/hooks';
import type { TokenCount } from '../../core/options.js';
import { counted, formatCount } from '../../core/wording.js';
import { ConnectionContext } from '../connection.js';
import { Notice } from '../parts.js';
import { call } from '../server.js';

const TYPING_PAUSE_MS = 250;

/** A request that cannot be measured cannot be answered either, and Decide then says why. */
export function useTokenCount(body: string | undefined): TokenCount | undefined {
  const [count, setCount] = useState<TokenCount | undefined>(undefined);
  const { model } = useContext(ConnectionContext);
  useEffect(() => {
    if (!body || !model) return setCount(undefined);
    const stopper = new AbortController();
    const measure = () =>
      call<TokenCount>('v1/systemone/tokens', body, stopper.signal).then(
        setCount,
        () => stopper.signal.aborted || setCount(undefined),
      );
    const timer = setTimeout(measure, TYPING_PAUSE_MS);
    return () => {
      clearTimeout(timer);
      stopper.abort();
    };
  }, [body, model]);
  return count;
}

export function LengthNote({ count }: { count: TokenCount | undefined }) {
  if (!count || count.fits) return null;
  const { longest_row: used, max_tokens: most, state_tokens: ofText, lower_bounds: bounds } = count;
  const room = most - (used - ofText);
  if (used <= most || room <= 1) {
    return (
      <Notice kind="warning">
        A question is too large for this model, whatever the text. Shorten it, or give it fewer options.
      </Notice>
    );
  }
  const times = ofText / room;
  const size =
    times < 2 ? `${Math.ceil((times - 1) * 100)}% more than` : `${formatCount(Math.round(times))} times what`;
  return (
    <Notice kind="info">
      This text is {bounds ? 'over' : 'about'} {size} the model reads at once ({counted(used - most, 'token')} over).
      Decide reads it in passages, and shows any that decided an answer.
    </Notice>
  );
}
