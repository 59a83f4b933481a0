import type { ReactNode } from "react";
import type { Delivery } from "../../src/server/wire";
import { Select } from "../ui/fields";
import { Section, useParam } from "../ui/page";
import { labelOf } from "../ui/status";
import { DeliveryCard } from "./delivery";

/** The newest delivery, or any two side by side, the older first. */
export function Deliveries({ deliveries }: { deliveries: Delivery[] }): ReactNode {
  const [picked, pick] = useParam("delivery");
  const [against, compare] = useParam("against");
  const shown = deliveries[Number(picked) - 1] ?? deliveries.at(-1);
  if (!shown) return null;
  const cards = deliveries.filter((each, index) => each === shown || index === Number(against) - 1);

  const options = deliveries.map(
    ({ version, verdict }, index) => [String(index + 1), `${index + 1}. ${labelOf(verdict)} (v${version})`] as const,
  );
  const pickers = deliveries.length > 1 && (
    <>
      <Select
        aria-label="Compare with"
        value={against}
        onChange={({ target }) => compare(target.value)}
        options={[["", "Compare with…"], ...options]}
      />
      <Select
        aria-label="Delivery shown"
        value={deliveries.indexOf(shown) + 1}
        onChange={({ target }) => pick(target.value)}
        options={options}
      />
    </>
  );
  return (
    <Section title="Delivery" actions={pickers}>
      <div className={`grid gap-2 ${cards.length > 1 ? "sm:grid-cols-2" : ""}`}>
        {cards.map((each) => {
          const number = deliveries.indexOf(each) + 1;
          return <DeliveryCard key={number} delivery={each} number={number} />;
        })}
      </div>
    </Section>
  );
}
