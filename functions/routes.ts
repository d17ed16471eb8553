import { createAccount } from "./accounts/create-account.ts";
import { credits } from "./accounts/credits.ts";
import { getAccount } from "./accounts/get-account.ts";
import { listAccounts } from "./accounts/list-accounts.ts";
import { listLedger } from "./accounts/list-ledger.ts";
import { moveBalance } from "./accounts/move-balance.ts";
import { reconcile } from "./accounts/reconcile.ts";
import { signUpRoutes } from "./accounts/sign-up.ts";
import { activityRoutes } from "./activity/routes.ts";
import { agentRecordRoutes } from "./agent-record/routes.ts";
import { agentRoutes } from "./agents/routes.ts";
import { appRoutes } from "./apps/routes.ts";
import { attestationRoutes } from "./attestation/routes.ts";
import { accountAudit, operatorAudit, teamAudit } from "./audit/export-audit.ts";
import { batchRoutes } from "./batches/routes.ts";
import { createByok } from "./byok/create-byok.ts";
import { deleteByok } from "./byok/delete-byok.ts";
import { editByok } from "./byok/edit-byok.ts";
import { getByok } from "./byok/get-byok.ts";
import { listByok } from "./byok/list-byok.ts";
import { getGeneration } from "./calls/generation.ts";
import { callRoutes } from "./calls/routes.ts";
import { deleteProvider } from "./catalogue/delete-provider.ts";
import { getModel } from "./catalogue/get-model.ts";
import { clearPrices, importPrices } from "./catalogue/import-prices.ts";
import { listEndpoints } from "./catalogue/list-endpoints.ts";
import { listModels } from "./catalogue/list-models.ts";
import { listPresets } from "./catalogue/list-presets.ts";
import { listProviders } from "./catalogue/list-providers.ts";
import { offerHealth } from "./catalogue/offer-health.ts";
import { openRouterModels } from "./catalogue/openrouter-models.ts";
import { promoteAndDemote } from "./catalogue/promote.ts";
import { putProvider } from "./catalogue/put-provider.ts";
import { getSettings, putSettings } from "./catalogue/settings.ts";
import { syncProvider } from "./catalogue/sync-provider.ts";
import { chainRoutes } from "./chain/routes.ts";
import { composeRoutes } from "./compose/routes.ts";
import { courierRoutes } from "./courier/routes.ts";
import { depositRoutes } from "./deposits/routes.ts";
import { facilitatorRoutes } from "./facilitator/routes.ts";
import { listJobs } from "./jobs/list-jobs.ts";
import { runJob } from "./jobs/run-job.ts";
import { keep } from "./keep/keep.ts";
import { createKey } from "./keys/create-key.ts";
import { currentKey } from "./keys/current-key.ts";
import { deleteKey } from "./keys/delete-key.ts";
import { editKey } from "./keys/edit-key.ts";
import { getKey } from "./keys/get-key.ts";
import { grantKey } from "./keys/grant-key.ts";
import { listKeys } from "./keys/list-keys.ts";
import { rotateKey } from "./keys/rotate-key.ts";
import { listLaneCounts } from "./lanes/list-counts.ts";
import { mcp } from "./mcp/mcp.ts";
import { noticeRoutes } from "./notices/routes.ts";
import { ohttpRoutes } from "./ohttp/routes.ts";
import { ollamaModels } from "./ollama/models.ts";
import { operationRoutes } from "./operations/routes.ts";
import { payoutRoutes } from "./payouts/routes.ts";
import { projectRoutes } from "./projects/routes.ts";
import { getProof } from "./receipts/get-proof.ts";
import { getReceipt } from "./receipts/get-receipt.ts";
import { getShareable } from "./receipts/get-shareable.ts";
import { jwks } from "./receipts/jwks.ts";
import { verifyReceipt } from "./receipts/verify-receipt.ts";
import { listRefunds } from "./refunds/list-refunds.ts";
import { reportRoutes } from "./reports/routes.ts";
import { retentionPreview } from "./retention/preview.ts";
import type { Route } from "./route.ts";
import { getSanctions } from "./sanctions/get-sanctions.ts";
import { scheduleRoutes } from "./schedules/routes.ts";
import { settlementRoutes } from "./settlement/routes.ts";
import { shapingRoutes } from "./shaping/routes.ts";
import { statementRoutes } from "./statements/routes.ts";
import { health } from "./status/health.ts";
import { incidentRoutes } from "./status/incidents.ts";
import { metrics } from "./status/metrics.ts";
import { openApi } from "./status/openapi.ts";
import { ready } from "./status/ready.ts";
import { status } from "./status/status.ts";
import { teamRoutes } from "./teams/routes.ts";
import { telegramRoutes } from "./telegram/routes.ts";
import { tlogRoutes } from "./tlog/routes.ts";
import { tokenRoutes } from "./tokens/routes.ts";
import { walletRoutes } from "./wallets/routes.ts";

function area(name: string, routes: Route[]): Route[] {
  return routes.map((route) => ({ ...route, area: route.access === "operator" ? "Operator" : name }));
}

/** Every route. Where two paths could match, the earlier wins. */
export const ROUTES: Route[] = [
  ...area("Model calls", [...callRoutes, ...composeRoutes]),
  ...area("Models", [listModels, ...openRouterModels, ...listEndpoints, getModel, ...ollamaModels]),
  ...area("Account", [credits, listLedger, accountAudit, ...signUpRoutes]),
  ...area("Funds", [...chainRoutes, ...walletRoutes, ...depositRoutes, ...payoutRoutes, listRefunds]),
  ...area("The facilitator", facilitatorRoutes),
  ...area("Activity", [...activityRoutes, ...reportRoutes, ...appRoutes]),
  ...area("Keys", [currentKey, createKey, listKeys, getKey, editKey, rotateKey, deleteKey]),
  ...area("Teams", [...teamRoutes, teamAudit]),
  ...area("Projects", projectRoutes),
  ...area("Agents", [...agentRoutes, mcp]),
  ...area("Agents' records", agentRecordRoutes),
  ...area("The courier", courierRoutes),
  ...area("Shaping calls", shapingRoutes),
  ...area("Provider keys", [createByok, listByok, getByok, editByok, deleteByok]),
  ...area("Receipts", [getGeneration, getReceipt, getProof, getShareable, verifyReceipt, jwks]),
  ...area("Transparency log", tlogRoutes),
  ...area("Statements", statementRoutes),
  ...area("Batches", batchRoutes),
  ...area("Schedules", scheduleRoutes),
  ...area("Notices", noticeRoutes),
  ...area("Telegram", telegramRoutes),
  ...area("Private lanes", [
    listLaneCounts,
    ...ohttpRoutes(() => ROUTES),
    ...tokenRoutes,
    ...attestationRoutes,
  ]),
  ...area("Operator", [
    putProvider,
    listProviders,
    deleteProvider,
    syncProvider,
    importPrices,
    clearPrices,
    ...promoteAndDemote,
    listPresets,
    offerHealth,
    getSettings,
    putSettings,
    createAccount,
    listAccounts,
    getAccount,
    ...moveBalance,
    grantKey,
    reconcile,
    ...settlementRoutes,
    getSanctions,
    listJobs,
    runJob,
    retentionPreview,
    ...operationRoutes,
    operatorAudit,
    ...incidentRoutes,
    metrics,
  ]),
  ...area("This gateway", [health, ready, status, openApi(() => ROUTES), ...keep(() => ROUTES)]),
];
