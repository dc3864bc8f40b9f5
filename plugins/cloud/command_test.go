//go:build unix

package cloud

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rugo/rugo/internal/store/storetest"
	test "github.com/rugo/rugo/plugins/internal/plugintest"
)

// programs is a folder with rugo and, beside it, the plugin.
var programs = sync.OnceValue(func() string {
	dir := scratch + "/bin/"
	defer syscall.Umask(syscall.Umask(0o022))
	if complaint, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "../../cmd/rugo", "./rugo-store-cloud").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, complaint))
	}
	return dir
})

// session is a folder on the disk, and one in a bucket that commands know as $R.
type session struct{ dir, remote string }

func newSession(t *testing.T, s *server) session { return session{t.TempDir(), s.newFolder()} }

func (s session) command(lines string) *exec.Cmd {
	command := exec.Command("sh", "-c", lines)
	command.Dir = s.dir
	command.Env = append(os.Environ(), "PATH="+programs()+":"+os.Getenv("PATH"), "R="+s.remote, "RUGO_PLUGIN_DIR="+s.dir+"/none", "RUGO_CONFIG="+os.DevNull)
	return command
}

func (s session) run(lines string) string {
	output, _ := s.command(lines).CombinedOutput() // The transcript shows any failure.
	return strings.ReplaceAll(string(output), s.remote, "$R")
}

// writeLarge makes large.csv, which is several parts of an upload.
func (s session) writeLarge() {
	content := []byte("n,noise\n")
	random := noise(10 << 20)
	for n := 0; len(random) > 0; n, random = n+1, random[64:] {
		content = fmt.Appendf(content, "%d,x%x\n", n, random[:64])
	}
	check(os.WriteFile(s.dir+"/large.csv", content, 0o600))
}

func TestTheCommand(t *testing.T) {
	onEachServer(t, func(t *testing.T, server *server) {
		s := newSession(t, server)
		s.writeLarge()
		test.Equal(t, s.run(`
			printf 'key,n\na:b,1\nc:d,2\n' > a.csv
			rugo convert a.csv $R/drop/a.csv.gz; rugo convert a.csv $R/drop/b.csv.gz
			rugo convert "$R/drop/*.csv.gz" $R/all.parquet --verify; rugo count $R/all.parquet
			rugo convert a.csv $R/all.parquet; rugo convert a.csv $R/all.parquet --overwrite; rugo count $R/all.parquet
			rugo split $R/all.parquet --by key --out-dir $R/hive > /dev/null; rugo cat $R/hive --where "key = 'c:d'" --to csv
			rugo count $R/none.csv
			rugo convert large.csv $R/large.csv --verify; rugo cat $R/large.csv --to csv | cmp - large.csv`), `
			a.csv (csv, 2 rows) -> $R/drop/a.csv.gz (csv)
			a.csv (csv, 2 rows) -> $R/drop/b.csv.gz (csv)
			$R/drop/*.csv.gz (csv, 4 rows) -> $R/all.parquet (parquet)
			4
			rugo: $R/all.parquet: already exists; use --overwrite to replace it
			a.csv (csv, 2 rows) -> $R/all.parquet (parquet)
			2
			n,key
			2,c:d
			rugo: $R/none.csv: file does not exist
			large.csv (csv, 163840 rows) -> $R/large.csv (csv)`)
	})
}

func TestADeltaTable(t *testing.T) {
	onEachServer(t, func(t *testing.T, server *server) {
		s, direct, table := newSession(t, server), New(Config{}), os.DirFS("../../testdata/writers/deltalake")
		test.Check(t, os.CopyFS(s.dir+"/orders", table))
		test.Check(t, fs.WalkDir(table, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			return put(t.Context(), direct, s.remote+"/orders/"+name, must(fs.ReadFile(table, name)))
		}))
		test.Equal(t, s.run(`
			rugo cat orders --to csv > local.csv; rugo cat $R/orders --to csv | cmp - local.csv
			rugo count $R/orders
			rugo cat $R/orders --where 'day = 1969-12-31' -c name --to csv
			rugo cat $R/orders --where 'day = 1969-12-31' -c name --to csv --snapshot 2
			rugo convert local.csv $R/orders/new.csv
			rugo count $R/orders/day=2024-01-31`), `
			2
			name
			008
			name
			007
			rugo: $R/orders: is a Delta table, into which rugo does not write, as its log would not know of the files
			rugo: $R/orders: is a Delta table, which is read only by this path, as its folders hold outdated rows too; --where picks partitions`)
	})
}

func TestAPublicBucketNeedsNoCredentials(t *testing.T) {
	seaweed.use(t)
	test.Equal(t, newSession(t, seaweed).run(`
		printf 'n\n1\n' | rugo convert - $R/a.parquet > /dev/null
		AWS_SECRET_ACCESS_KEY=wrong rugo count $R/a.parquet 2>&1 | cut -d: -f1-4
		unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
		RUGO_CLOUD_UNSIGNED=lake rugo count $R/a.parquet
		printf '[profile work]\naws_access_key_id=dummy\naws_secret_access_key=dummy-secret\n' > aws
		AWS_CONFIG_FILE=aws AWS_PROFILE=work rugo convert $R/a.parquet $R/a.csv`), `
		rugo: $R/a.parquet: the server answered 403 SignatureDoesNotMatch
		1
		$R/a.parquet (parquet, 1 row) -> $R/a.csv (csv)`)
}

// twice spoils the first request, and a later one.
func twice(fault storetest.Fault) func(int64, *http.Request) storetest.Fault {
	return func(number int64, _ *http.Request) storetest.Fault {
		return map[int64]storetest.Fault{1: fault, 3: fault}[number]
	}
}

func TestThroughAFaultyProxyTheResultIsRightOrAnError(t *testing.T) {
	onEachServer(t, func(t *testing.T, server *server) {
		s := newSession(t, server)
		s.writeLarge()
		test.Equal(t, s.run("rugo convert large.csv $R/large.csv > /dev/null"), "")
		const download = "rugo convert --overwrite --stall-timeout 1s $R/large.csv back.csv > /dev/null && cmp large.csv back.csv"
		for _, fault := range []storetest.Fault{storetest.Unavailable, storetest.Reset, storetest.Stall, storetest.CutBody, storetest.StallInBody} {
			server.spoil(t, twice(fault))
			test.Equal(t, s.run(download), "")
		}
		if server != seaweed {
			return
		}
		server.spoil(t, storetest.Every(3, storetest.ChangedETag))
		test.Equal(t, s.run(download), "rugo: $R/large.csv: the file was replaced or removed while it was being read")
		// Only a request that is not signed survives the loss of its Range header.
		server.spoil(t, storetest.Every(1, storetest.IgnoreRange))
		test.Equal(t, s.run("RUGO_CLOUD_UNSIGNED=lake "+download), "")
		server.spoil(t, storetest.Every(5, storetest.LostAnswer))
		test.Equal(t, s.run("rugo convert $R/large.csv $R/large.csv.copy --to csv --overwrite > /dev/null; rugo cat $R/large.csv.copy --to csv | cmp - large.csv"), "")
	})
}

func TestAFailureOrASignalAbortsTheUpload(t *testing.T) {
	seaweed.use(t)
	s, direct := newSession(t, seaweed), New(Config{})
	s.writeLarge()
	test.Check(t, put(t.Context(), direct, s.remote+"/a.csv", []byte("good")))
	wantUntouched := func() {
		t.Helper()
		test.Equal(t, string(must(get(t.Context(), direct, s.remote+"/a.csv", wholeFile))), "good")
		if open := openUploads(t, direct, s.remote); open > 0 {
			t.Errorf("%d uploads are left open", open)
		}
	}

	proxy := seaweed.spoil(t, nil)
	test.Equal(t, s.run(`(cat large.csv; echo 1,2,3) > bad.csv; rugo convert bad.csv $R/a.csv --overwrite --all-strings`),
		"rugo: bad.csv, line 163842: 3 fields, but the header has 2; --rejects FILE sets bad rows aside")
	if wantUntouched(); proxy.Requests.Load() < 3 {
		t.Error("the upload had not begun")
	}

	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		stuck := make(chan bool, 1)
		seaweed.spoil(t, func(_ int64, request *http.Request) storetest.Fault {
			if request.URL.Query().Get("partNumber") != "2" {
				return storetest.None
			}
			stuck <- true
			return storetest.Stall
		})
		command := s.command("exec rugo convert large.csv $R/a.csv --overwrite")
		test.Check(t, command.Start())
		if <-stuck; openUploads(t, direct, s.remote) != 1 {
			t.Error("no upload is open")
		}
		test.Check(t, command.Process.Signal(signal))
		test.WantError(t, command.Wait(), fmt.Sprint("exit status ", 128+int(signal)))
		wantUntouched()
	}
}
