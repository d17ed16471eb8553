CREATE TABLE "incident_updates" (
	"incident_id" text NOT NULL,
	"number" bigint NOT NULL,
	"status" text NOT NULL,
	"message" text NOT NULL,
	"at" timestamp with time zone NOT NULL,
	CONSTRAINT "incident_updates_incident_id_number_pk" PRIMARY KEY("incident_id","number")
);
--> statement-breakpoint
CREATE TABLE "incidents" (
	"id" text PRIMARY KEY NOT NULL,
	"title" text NOT NULL,
	"status" text NOT NULL,
	"impact" text NOT NULL,
	"surfaces" jsonb NOT NULL,
	"seen_served" bigint,
	"seen_failed" bigint,
	"started_at" timestamp with time zone NOT NULL,
	"updated_at" timestamp with time zone NOT NULL,
	"resolved_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "call_totals" (
	"surface" text NOT NULL,
	"model" text NOT NULL,
	"provider" text NOT NULL,
	"outcome" text NOT NULL,
	"edge_ms" bigint NOT NULL,
	"calls" bigint NOT NULL,
	"latency_ms" bigint NOT NULL,
	"input_tokens" bigint NOT NULL,
	"output_tokens" bigint NOT NULL,
	"cost_pico" numeric(38, 0) NOT NULL,
	CONSTRAINT "call_totals_pk" PRIMARY KEY("surface","model","provider","outcome","edge_ms")
);
--> statement-breakpoint
CREATE TABLE "status_days" (
	"start" timestamp with time zone NOT NULL,
	"surface" text NOT NULL,
	"edge_ms" bigint NOT NULL,
	"served" bigint NOT NULL,
	"failed" bigint NOT NULL,
	CONSTRAINT "status_days_start_surface_edge_ms_pk" PRIMARY KEY("start","surface","edge_ms")
);
--> statement-breakpoint
CREATE TABLE "status_windows" (
	"start" timestamp with time zone NOT NULL,
	"surface" text NOT NULL,
	"edge_ms" bigint NOT NULL,
	"served" bigint NOT NULL,
	"failed" bigint NOT NULL,
	CONSTRAINT "status_windows_start_surface_edge_ms_pk" PRIMARY KEY("start","surface","edge_ms")
);
--> statement-breakpoint
ALTER TABLE "incident_updates" ADD CONSTRAINT "incident_updates_incident_id_incidents_id_fk" FOREIGN KEY ("incident_id") REFERENCES "public"."incidents"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "incidents_by_start" ON "incidents" USING btree ("started_at","id");