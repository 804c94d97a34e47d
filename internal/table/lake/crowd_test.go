//go:build cgo

package lake_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/sparkerr"
)

// Several processes change one table. Each commit has a number and adds batchRows rows with it, over several files.
// A merge also adds 1 to a counter, so a lost update shows as well as a lost or repeated append.

const (
	writerVariable = "ISKRA_TEST_LAKE_WRITER"
	batchRows      = 300
)

type writerJob struct {
	Table    string
	Settings map[string]string
	First    int
}

// runWriter prints the number of each commit once it is made, until it is killed. Odd numbers are merges.
func runWriter(text string) {
	var job writerJob
	if err := json.Unmarshal([]byte(text), &job); err != nil {
		log.Fatal(err)
	}
	options := []iskra.Option{iskra.Remote(""), iskra.Threads(2)}
	for key, value := range job.Settings {
		options = append(options, iskra.Setting(key, value))
	}
	s, err := iskra.Open(context.Background(), options...)
	if err != nil {
		log.Fatal(err)
	}
	for n := job.First; ; n++ {
		rows := fmt.Sprintf("SELECT %d batch, int(id %% 3) k, id v FROM range(%d)", n, batchRows)
		statement := "INSERT INTO " + job.Table + " " + rows
		if n%2 == 1 {
			statement = "MERGE INTO " + job.Table + " t USING (" + rows + " UNION ALL SELECT -1, -1, 0) s ON t.k = -1 AND s.k = -1 " +
				"WHEN MATCHED THEN UPDATE SET v = t.v + 1 WHEN NOT MATCHED THEN INSERT *"
		}
		_, err := s.SQL(context.Background(), statement)
		if e, ok := errors.AsType[*sparkerr.Error](err); ok && strings.Contains(e.Error(), "try the operation again") {
			fmt.Println(-n)
		} else if err != nil {
			log.Fatal(err)
		} else {
			fmt.Println(n)
		}
	}
}

// The REST catalog has no turn: SeaweedFS's own loses some of the commits that reach it at once, from any client.
func TestFourProcessesWriteWhileSomeAreKilled(t *testing.T) {
	for name, open := range map[string]func(*testing.T) *site{
		"delta":         func(t *testing.T) *site { return localSite(t, "delta") },
		"delta on S3":   func(t *testing.T) *site { return s3Site(t, "delta") },
		"iceberg":       func(t *testing.T) *site { return localSite(t, "iceberg") },
		"iceberg on S3": func(t *testing.T) *site { return s3Site(t, "iceberg") },
	} {
		t.Run(name, func(t *testing.T) { crowd(open(t)) })
	}
}

func crowd(s *site) {
	s.run("CREATE TABLE $t $using PARTITIONED BY (k) AS SELECT -1 batch, -1 k, 0L v")
	var mu sync.Mutex
	made := map[int]bool{}
	var writers sync.WaitGroup
	for w := range 4 {
		writers.Go(func() {
			random := rand.New(rand.NewPCG(17, uint64(w)))
			for life := range 3 {
				for _, n := range s.writeUntilKilled((w*10+life+1)*1000, 2+random.IntN(4), random.Float64()) {
					mu.Lock()
					made[max(n, -n)] = n > 0
					mu.Unlock()
				}
			}
		})
	}
	done := make(chan struct{})
	go func() { writers.Wait(); close(done) }()
	whole := fmt.Sprintf(`SELECT count_if(batch > 0 AND n != %d), count_if(batch %% 2 = 1) - sum(if(batch < 0, total, 0))
		FROM (SELECT batch, count(*) n, sum(v) total FROM $t GROUP BY batch)`, batchRows)
	for running := true; running; {
		select {
		case <-done:
			running = false
		case <-time.After(50 * time.Millisecond):
		}
		df, err := s.SQL(s.Context(), s.expand(whole))
		if err != nil {
			s.Error(err)
		} else {
			s.expectRows(df, "0, 0")
		}
	}
	present, merges := "; "+s.value("SELECT DISTINCT batch FROM $t")+";", 0
	for n, acknowledged := range made {
		if strings.Contains(present, fmt.Sprintf(" %d;", n)) != acknowledged {
			s.Errorf("commit %d: acknowledged is %t, and the table says otherwise", n, acknowledged)
		} else if acknowledged && n%2 == 1 {
			merges++
		}
	}
	s.Logf("%d commits were tried, and %d merges made", len(made), merges)
	if merges == 0 {
		s.Error("no merge was made")
	}
}

// writeUntilKilled lets a process answer for some commits, and kills it when it has had a share of the time for one more.
// It returns the numbers of those that it made, and the negatives of those that lost a conflict.
func (s *site) writeUntilKilled(first, commits int, share float64) (answers []int) {
	job, _ := json.Marshal(writerJob{s.table, s.settings, first})
	writer := exec.CommandContext(s.Context(), os.Args[0])
	writer.Env, writer.Stderr = append(os.Environ(), writerVariable+"="+string(job), "TMPDIR="+s.TempDir()), os.Stderr
	out, err := writer.StdoutPipe()
	if err == nil {
		err = writer.Start()
	}
	if err != nil {
		s.Error(err)
		return nil
	}
	last := time.Now()
	for lines := bufio.NewReader(out); ; last = time.Now() {
		var n int
		if _, err := fmt.Fscanln(lines, &n); err != nil {
			break
		}
		answers = append(answers, n)
		if len(answers) == commits {
			time.AfterFunc(time.Duration(share*float64(time.Since(last))), func() { _ = writer.Process.Kill() })
		}
	}
	if err := writer.Wait(); len(answers) < commits || writer.ProcessState.Exited() {
		s.Errorf("a writer ended by itself: %v", err)
	}
	return answers
}
