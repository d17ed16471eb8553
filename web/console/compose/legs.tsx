import { objectOrEmpty, objectsIn, parseObject } from "../../../core/json/types.ts";
import { sumPico } from "../../../core/money/pico.ts";
import { Badge, Section } from "../../ui/bits.tsx";
import { downloadJson } from "../../ui/download.ts";
import { exactUsd } from "../../ui/format.ts";
import { Failure, useLoad } from "../../ui/load.tsx";
import { hrefOf } from "../../ui/router.ts";
import { type Column, Table } from "../../ui/table.tsx";
import type { Leg } from "./tool.ts";

type Row = Leg & { number: number; isVerified?: boolean | null };

export function answerOf({ response = "" }: Leg): string {
  const { content } = objectOrEmpty(objectsIn(parseObject(response)?.choices)[0]?.message);
  return typeof content === "string" ? content : "";
}

const COLUMNS: Column<Row>[] = [
  {
    title: "Leg",
    cell: ({ number, role, id }) =>
      id ? <a href={hrefOf(["activity", id])}>{`${number}. ${role}`}</a> : `${number}. ${role}`,
  },
  {
    title: "Model",
    cell: ({ model, provider, error }) => (
      <span class="compose-name">
        {model}
        <small>{error?.message ?? provider}</small>
      </span>
    ),
  },
  {
    title: "Receipt",
    cell: ({ receipt, isVerified }) => {
      if (!receipt) return "None";
      if (isVerified === undefined) return "Not checked yet";
      return (
        <Badge tone={isVerified ? "good" : "bad"}>
          {isVerified ? "Verified in this browser" : "Does not verify"}
        </Badge>
      );
    },
  },
  {
    title: "Cost",
    kind: "number",
    cell: ({ billing, cost_pico }) =>
      ({ charged: exactUsd(BigInt(cost_pico)), not_charged: "Not charged", unconfirmed: "Unconfirmed" })[
        billing
      ],
  },
];

export function Legs({ legs }: { legs: Leg[] }) {
  const checks = useLoad(
    async () => (await import("./check.ts")).checkLegs(legs),
    [legs.map(({ id }) => id)],
  );
  const actions = (
    <>
      <strong>{exactUsd(sumPico(legs.map(({ cost_pico }) => BigInt(cost_pico))))} in all</strong>
      <button type="button" onClick={() => downloadJson("waybill-legs.json", { legs })}>
        Save the legs
      </button>
    </>
  );
  return (
    <Section title="Legs" actions={actions}>
      {checks.error !== undefined && <Failure error={checks.error} retry={checks.reload} />}
      <Table
        label="Legs"
        rows={legs.map((leg, index) => ({ ...leg, number: index + 1, isVerified: checks.value?.[index] }))}
        columns={COLUMNS}
        keyOf={({ number }) => number}
      />
    </Section>
  );
}
