// Reads a JSON list of queries, and prints a list with the next ticks of each in Unix seconds, or null if robfig/cron
// refuses the expression.
package main

import (
	"encoding/json"
	"log"
	"os"
	"regexp"
	"time"
	_ "time/tzdata"

	"github.com/robfig/cron/v3"
)

type query struct {
	Schedule, TimeZone string
	From               int64
	Count              int
}

var namesZone = regexp.MustCompile(`^(CRON_)?TZ=`)

func ticksOf(q query) []int64 {
	// Kubeflow passes spec.timeZone on as a prefix, unless the expression has one.
	if !namesZone.MatchString(q.Schedule) {
		q.Schedule = "CRON_TZ=" + q.TimeZone + " " + q.Schedule
	}
	schedule, err := cron.ParseStandard(q.Schedule)
	if err != nil {
		return nil
	}
	ticks := []int64{}
	for tick := schedule.Next(time.Unix(q.From, 0)); !tick.IsZero() && len(ticks) < q.Count; tick = schedule.Next(tick) {
		ticks = append(ticks, tick.Unix())
	}
	return ticks
}

func main() {
	// The zone of Kubeflow's container.
	time.Local = time.UTC
	var queries []query
	if err := json.NewDecoder(os.Stdin).Decode(&queries); err != nil {
		log.Fatal(err)
	}
	answers := make([][]int64, len(queries))
	for index, q := range queries {
		answers[index] = ticksOf(q)
	}
	if err := json.NewEncoder(os.Stdout).Encode(answers); err != nil {
		log.Fatal(err)
	}
}
