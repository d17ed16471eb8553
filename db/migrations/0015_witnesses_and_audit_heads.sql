CREATE TABLE "tlog_cosignatures" (
	"size" bigint NOT NULL,
	"witness" text NOT NULL,
	"line" text NOT NULL,
	"cosigned_at" timestamp with time zone NOT NULL,
	CONSTRAINT "tlog_cosignatures_size_witness_pk" PRIMARY KEY("size","witness")
);
--> statement-breakpoint
CREATE TABLE "tlog_rekor" (
	"size" bigint PRIMARY KEY NOT NULL,
	"tried_at" timestamp with time zone NOT NULL,
	"uuid" text,
	"entry" jsonb
);
--> statement-breakpoint
ALTER TABLE "audit_chains" ADD COLUMN "logged_seq" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
CREATE INDEX "tlog_cosignatures_by_age" ON "tlog_cosignatures" USING btree ("cosigned_at");--> statement-breakpoint
CREATE INDEX "audit_chains_unlogged" ON "audit_chains" USING btree ("head_at") WHERE "audit_chains"."head_seq" > "audit_chains"."logged_seq";