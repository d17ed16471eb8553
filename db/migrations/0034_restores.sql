CREATE TABLE "restores" (
	"restored_at" timestamp with time zone PRIMARY KEY NOT NULL,
	"taken_at" timestamp with time zone NOT NULL,
	"released_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "token_voids" (
	"epoch" integer NOT NULL,
	"voided_at" timestamp with time zone NOT NULL,
	"public_keys" jsonb NOT NULL,
	"voided_pico" numeric(38, 0) NOT NULL,
	CONSTRAINT "token_voids_epoch_voided_at_pk" PRIMARY KEY("epoch","voided_at")
);
