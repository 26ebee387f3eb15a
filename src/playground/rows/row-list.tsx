import type { ComponentChildren, RefObject } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

/** In pixels. Every row is this high, so those out of sight need not exist. */
const ROW_HEIGHT = 40;
const SPARE_ROWS = 6;

interface Props {
  readonly count: number;
  readonly selected: number | undefined;
  readonly box: RefObject<HTMLDivElement | null>;
  /** What the row at this place shows. */
  row(at: number): ComponentChildren;
  onSelect(at: number): void;
  onScrolled(): void;
}

export function RowList({ count, selected, box, row, onSelect, onScrolled }: Props) {
  const [view, setView] = useState({ top: 0, height: 0 });
  const measure = () => box.current && setView({ top: box.current.scrollTop, height: box.current.clientHeight });

  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    observer.observe(box.current as Element);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const list = box.current;
    if (!list || selected === undefined) return;
    const top = selected * ROW_HEIGHT;
    list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + 2 * ROW_HEIGHT - list.clientHeight));
    measure();
  }, [selected]);

  const first = Math.max(0, Math.floor(view.top / ROW_HEIGHT) - SPARE_ROWS);
  const end = Math.min(count, Math.ceil((view.top + view.height) / ROW_HEIGHT) + SPARE_ROWS);
  const places = Array.from({ length: end - first }, (_, at) => first + at);

  return (
    <div
      class="card row-list"
      role="listbox"
      tabIndex={0}
      aria-label="Rows"
      aria-activedescendant={selected !== undefined && places.includes(selected) ? `row-${selected}` : undefined}
      ref={box}
      onScroll={({ currentTarget }) => {
        measure();
        if (currentTarget.scrollTop > 0) onScrolled();
      }}
    >
      <div style={{ height: `${count * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}>
        {places.map((at) => (
          // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list has the focus and the keys
          <div
            key={at}
            id={`row-${at}`}
            role="option"
            aria-selected={at === selected}
            aria-posinset={at + 1}
            aria-setsize={count}
            style={{ height: `${ROW_HEIGHT}px` }}
            onClick={() => onSelect(at)}
          >
            {row(at)}
          </div>
        ))}
      </div>
    </div>
  );
}
