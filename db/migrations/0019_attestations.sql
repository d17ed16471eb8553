CREATE TABLE "attestations" (
	"id" text PRIMARY KEY NOT NULL,
	"provider_id" text NOT NULL,
	"model" text,
	"terms" text NOT NULL,
	"checked_at" timestamp with time zone NOT NULL,
	"outcome" text NOT NULL,
	"reason" text,
	"simulated" boolean NOT NULL,
	"measurements" jsonb,
	"e2ee_key" text,
	"not_after" timestamp with time zone,
	"sha256" text,
	"evidence" text
);
--> statement-breakpoint
CREATE INDEX "attestations_by_provider" ON "attestations" USING btree ("provider_id","id");--> statement-breakpoint
CREATE INDEX "attestations_by_time" ON "attestations" USING btree ("checked_at");--> statement-breakpoint
CREATE INDEX "attestations_by_hash" ON "attestations" USING btree ("sha256");