CREATE TABLE "lane_counts" (
	"hour" timestamp with time zone NOT NULL,
	"lane" text NOT NULL,
	"served" bigint NOT NULL,
	"failed" bigint NOT NULL,
	CONSTRAINT "lane_counts_hour_lane_pk" PRIMARY KEY("hour","lane")
);
