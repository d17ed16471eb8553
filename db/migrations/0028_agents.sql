CREATE TABLE "agents" (
	"line" text PRIMARY KEY NOT NULL,
	"account_id" text NOT NULL,
	"seq" bigint NOT NULL,
	"team_id" text,
	"rulebook" jsonb,
	"sha256" text,
	"playbook_id" text,
	"stop" jsonb,
	"approvers" jsonb,
	"quiet_after_hours" bigint,
	"deleted_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "playbooks" (
	"id" text PRIMARY KEY NOT NULL,
	"account_id" text NOT NULL,
	"seq" bigint NOT NULL,
	"team_id" text,
	"name" text NOT NULL,
	"rulebook" jsonb NOT NULL,
	"sha256" text NOT NULL,
	"version" bigint NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"updated_at" timestamp with time zone NOT NULL,
	"deleted_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "rulebook_versions" (
	"account_id" text NOT NULL,
	"seq" bigint NOT NULL,
	"subject" text NOT NULL,
	"rulebook" jsonb NOT NULL,
	"sha256" text NOT NULL,
	"source" text NOT NULL,
	"saved_by" text NOT NULL,
	"saved_at" timestamp with time zone NOT NULL,
	"orphaned_at" timestamp with time zone,
	CONSTRAINT "rulebook_versions_account_id_subject_seq_pk" PRIMARY KEY("account_id","subject","seq")
);
--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "parent" text;--> statement-breakpoint
ALTER TABLE "api_keys" ADD COLUMN "metadata" text;--> statement-breakpoint
ALTER TABLE "agents" ADD CONSTRAINT "agents_account_id_accounts_id_fk" FOREIGN KEY ("account_id") REFERENCES "public"."accounts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "playbooks" ADD CONSTRAINT "playbooks_account_id_accounts_id_fk" FOREIGN KEY ("account_id") REFERENCES "public"."accounts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "rulebook_versions" ADD CONSTRAINT "rulebook_versions_account_id_accounts_id_fk" FOREIGN KEY ("account_id") REFERENCES "public"."accounts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "agents_by_account" ON "agents" USING btree ("account_id");--> statement-breakpoint
CREATE INDEX "agents_deleted" ON "agents" USING btree ("deleted_at") WHERE "agents"."deleted_at" is not null;--> statement-breakpoint
CREATE INDEX "playbooks_by_account" ON "playbooks" USING btree ("account_id");--> statement-breakpoint
CREATE INDEX "playbooks_deleted" ON "playbooks" USING btree ("deleted_at") WHERE "playbooks"."deleted_at" is not null;--> statement-breakpoint
CREATE INDEX "rulebook_versions_orphaned" ON "rulebook_versions" USING btree ("orphaned_at") WHERE "rulebook_versions"."orphaned_at" is not null;--> statement-breakpoint
CREATE INDEX "api_keys_by_line" ON "api_keys" USING btree ("line") WHERE "api_keys"."line" is not null;