CREATE TABLE "listings" (
	"id" text PRIMARY KEY NOT NULL,
	"scope" text NOT NULL,
	"pay_to" text NOT NULL,
	"resource" text NOT NULL,
	"price_pico" numeric(38, 0) NOT NULL,
	"description" text NOT NULL,
	"output_schema" text NOT NULL,
	"tags" jsonb NOT NULL,
	"is_listed" boolean NOT NULL,
	"is_removed" boolean DEFAULT false NOT NULL,
	"signature" text NOT NULL,
	"issued_at" timestamp with time zone NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"updated_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "payments" ADD COLUMN "was_pending" boolean DEFAULT false NOT NULL;--> statement-breakpoint
CREATE UNIQUE INDEX "listings_one_owner" ON "listings" USING btree ("scope","resource") WHERE not "listings"."is_removed";--> statement-breakpoint
CREATE INDEX "listings_by_seller" ON "listings" USING btree ("pay_to");--> statement-breakpoint
CREATE INDEX "listings_in_order" ON "listings" USING btree ("created_at","id");