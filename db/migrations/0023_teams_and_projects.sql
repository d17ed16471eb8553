CREATE TABLE "project_budgets" (
	"account_id" text NOT NULL,
	"name" text NOT NULL,
	"seq" bigint NOT NULL,
	"budget_pico" numeric(38, 0),
	"deleted_at" timestamp with time zone,
	CONSTRAINT "project_budgets_account_id_name_pk" PRIMARY KEY("account_id","name")
);
--> statement-breakpoint
CREATE TABLE "team_invites" (
	"id" text PRIMARY KEY NOT NULL,
	"account_id" text NOT NULL,
	"seq" bigint NOT NULL,
	"name" text NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"deleted_at" timestamp with time zone,
	"team_id" text NOT NULL,
	"role" text NOT NULL,
	"code_hash" text NOT NULL,
	"invited_by" text NOT NULL,
	"expires_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "team_members" (
	"id" text PRIMARY KEY NOT NULL,
	"account_id" text NOT NULL,
	"seq" bigint NOT NULL,
	"name" text NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"deleted_at" timestamp with time zone,
	"team_id" text NOT NULL,
	"role" text NOT NULL,
	"credential_id" text NOT NULL,
	"public_key" text NOT NULL,
	"sign_count" bigint NOT NULL,
	"signed_in_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "teams" (
	"id" text PRIMARY KEY NOT NULL,
	"account_id" text NOT NULL,
	"seq" bigint NOT NULL,
	"name" text NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"deleted_at" timestamp with time zone,
	"budget_pico" numeric(38, 0),
	"budget_reset" text
);
--> statement-breakpoint
ALTER TABLE "ledger" ADD COLUMN "project" text;--> statement-breakpoint
ALTER TABLE "generations" ADD COLUMN "project" text;--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "team_id" text;--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "role" text;--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "member_id" text;--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "browser" text;--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "project" text;--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "allowed_ips" jsonb;--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "top_up_below_pico" numeric(38, 0);--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "top_up_add_pico" numeric(38, 0);--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "top_up_weekly_max_pico" numeric(38, 0);--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "topped_up_pico" numeric(38, 0) DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "topped_up_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "line" text;--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "replaced_by" text;--> statement-breakpoint
ALTER TABLE "project_budgets" ADD CONSTRAINT "project_budgets_account_id_accounts_id_fk" FOREIGN KEY ("account_id") REFERENCES "public"."accounts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "team_invites" ADD CONSTRAINT "team_invites_account_id_accounts_id_fk" FOREIGN KEY ("account_id") REFERENCES "public"."accounts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "team_members" ADD CONSTRAINT "team_members_account_id_accounts_id_fk" FOREIGN KEY ("account_id") REFERENCES "public"."accounts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "teams" ADD CONSTRAINT "teams_account_id_accounts_id_fk" FOREIGN KEY ("account_id") REFERENCES "public"."accounts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "project_budgets_deleted" ON "project_budgets" USING btree ("deleted_at") WHERE "project_budgets"."deleted_at" is not null;--> statement-breakpoint
CREATE INDEX "team_invites_by_account" ON "team_invites" USING btree ("account_id");--> statement-breakpoint
CREATE INDEX "team_invites_by_expiry" ON "team_invites" USING btree ("expires_at");--> statement-breakpoint
CREATE INDEX "team_members_by_account" ON "team_members" USING btree ("account_id");--> statement-breakpoint
CREATE INDEX "team_members_deleted" ON "team_members" USING btree ("deleted_at") WHERE "team_members"."deleted_at" is not null;--> statement-breakpoint
CREATE INDEX "teams_by_account" ON "teams" USING btree ("account_id");--> statement-breakpoint
CREATE INDEX "teams_deleted" ON "teams" USING btree ("deleted_at") WHERE "teams"."deleted_at" is not null;--> statement-breakpoint
CREATE INDEX "generations_by_project" ON "generations" USING btree ("account_id","project","created_at","id") WHERE "generations"."project" is not null;--> statement-breakpoint
CREATE INDEX "api_keys_by_team" ON "api_keys" USING btree ("team_id") WHERE "api_keys"."team_id" is not null;