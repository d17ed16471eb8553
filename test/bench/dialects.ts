import { modelOf, PAIRINGS } from "./pairings.ts";
import { atLeast, comparison } from "./report.ts";
import { inTurns, SCENARIOS } from "./rounds.ts";

export async function compareDialects({ waybill }) {
  const gateway = await waybill();
  const targets = PAIRINGS.map(({ client, dialect }) => ({
    ...gateway,
    name: `${client} to ${dialect}`,
    client,
    model: modelOf(dialect),
  }));
  const figures = await inTurns("translated", targets, SCENARIOS.burst);
  const slowest = Math.min(...figures.slice(1).map(({ perSecond }) => perSecond));
  return {
    goals: [
      atLeast(0.7, "The slowest translated burst, against a plain one", slowest / figures[0].perSecond),
    ],
    sections: ["Bursts, by the client's and the provider's dialect:\n", comparison(targets, figures)],
  };
}
