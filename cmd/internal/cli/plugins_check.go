package cli

import (
	"context"
	"math"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rugo/rugo/core/formattest"
)

type checkedCase struct {
	Name  string `json:"name"`
	Error string `json:"error,omitempty"`
}

func (a *app) checkPlugin() *cobra.Command {
	return a.verb(&cobra.Command{
		Use:   "check PATH [SAMPLE...]",
		Short: "Run the conformance suite against a plugin executable",
		Long: `Run the conformance suite against a plugin executable. One that cannot write
needs SAMPLE files to read.`,
		Example: "rugo plugins check ./rugo-format-orc",
	}, 1, math.MaxInt, func(command *cobra.Command, args []string) error {
		suite, err := a.suiteFor(command.Context(), args[0], args[1:])
		if err != nil {
			return err
		}
		return a.runSuite(command.Context(), suite)
	})
}

func (a *app) suiteFor(ctx context.Context, path string, samples []string) (suite formattest.Suite, err error) {
	suite.MayRefuseValues = true
	suite.OwnEvidenceOnly = true
	for _, sample := range samples {
		content, err := os.ReadFile(sample)
		if err != nil {
			return suite, err
		}
		suite.Samples = append(suite.Samples, content)
	}
	if path, err = filepath.Abs(path); err != nil {
		return suite, err
	}
	if suite.Format, err = a.startPlugin(ctx, path); err == nil && !suite.Format.Describe().Writes && len(samples) == 0 {
		err = usagef("the plugin cannot write, so name a SAMPLE file for it to read")
	}
	return suite, err
}

func (a *app) runSuite(ctx context.Context, suite formattest.Suite) (err error) {
	var results []checkedCase
	failed := 0
	for _, c := range suite.Cases() {
		result := checkedCase{Name: c.Name}
		if err := c.Run(ctx); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			result.Error = err.Error()
			failed++
		}
		switch results = append(results, result); {
		case a.json:
		case result.Error != "":
			_ = a.printf("FAIL  %s: %s\n", result.Name, result.Error) // the last line reports a failed write
		default:
			_ = a.printf("ok    %s\n", result.Name)
		}
	}
	if a.json {
		err = a.printJSON(map[string]any{"cases": results, "passed": len(results) - failed, "failed": failed})
	} else {
		err = a.printf("%d passed, %d failed\n", len(results)-failed, failed)
	}
	return verdict(failed == 0, err)
}
