import { useLayoutEffect, useRef } from 'preact/hooks';

/** Single keys, by their names in lower case, that work wherever the focus is, unless someone is typing there. */
export function useKeys(actions: Readonly<Record<string, (() => unknown) | undefined>>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      const { key, code, target, ctrlKey, metaKey, altKey, repeat } = event;
      const taken = `input:not([type=checkbox], [type=radio]), textarea, select${key === 'Enter' ? ', button, a, summary' : ''}`;
      if ((target as Element).matches?.(taken)) return;
      const pressed = `${ctrlKey || metaKey ? 'ctrl+' : ''}${altKey ? 'alt+' : ''}`;
      // On French or Russian keyboards, the same keys type other characters.
      const place = /^Digit|^Key/.test(code) && !/^[a-z]$/i.test(key) ? code.slice(-1) : key;
      const action = latest.current[pressed + key.toLowerCase()] ?? latest.current[pressed + place.toLowerCase()];
      if (!action) return;
      event.preventDefault();
      // A key that is held down must not label rows that nobody read.
      if (!repeat) action();
    };
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, []);
}
