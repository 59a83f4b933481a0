import type { ReactNode } from "react";

interface RowsProps<Item> {
  items: Item[];
  empty?: ReactNode;
  children(item: Item): ReactNode;
}

export function Rows<Item extends { id: string }>({ items, empty, children }: RowsProps<Item>): ReactNode {
  if (items.length === 0) return empty;
  return (
    <ul className="card divide-y">
      {items.map((item) => (
        <li key={item.id} className="row">
          {children(item)}
        </li>
      ))}
    </ul>
  );
}
