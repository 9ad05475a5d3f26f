package starter

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "slipway",
		Short: "Build managed Kubernetes clusters, and keep them as declared",
		Long: `Slipway builds managed Kubernetes clusters on IBM Cloud, Oracle, Huawei Cloud,
Open Telekom Cloud and VK Cloud, and keeps them as declared. Every job is a
durable workflow: kill it at any moment, and the same command finishes it.`,
		Example: `  slipway init --cloud ibm > cluster.yaml   # runs as it stands, on a simulator
  slipway plan -f cluster.yaml
  slipway apply -f cluster.yaml`,
		Version:       a.config.Version,
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			// Cobra checks these only after this hook.
			err := errors.Join(
				command.ValidateRequiredFlags(), command.ValidateFlagGroups(), a.checkLogLevel(), a.checkOutput(command))
			if err != nil {
				return err
			}
			a.begun = true
			return nil
		},
	}
	root.SetOut(a.out.Writer)
	root.SetErr(a.log.Writer)
	root.SetVersionTemplate("slipway {{.Version}}\n")

	a.output = textOutput
	flags := root.PersistentFlags()
	flags.VarP(&a.output, "output", "o", "print the result as text or json, or a plan as markdown")
	flags.StringVar(&a.config.StateDir, "state-dir", "", "`directory` of the embedded engine [$SLIPWAY_STATE_DIR]")
	flags.StringVar(&a.config.Accounts, "accounts", "", "accounts `file` [$SLIPWAY_ACCOUNTS]")
	flags.StringVar(&a.config.Address, "address", "", "`host:port` of an existing Temporal [$TEMPORAL_ADDRESS]")
	flags.StringVar(&a.config.Profile, "profile", "", "`name` of a Temporal client profile [$TEMPORAL_PROFILE]")
	flags.StringVar(&a.config.Namespace, "namespace", "", "`name` of the namespace on that Temporal [$TEMPORAL_NAMESPACE]")
	flags.StringVar(&a.logLevel, "log-level", "", "log at this `level`: debug, info, warn or error [$SLIPWAY_LOG_LEVEL]")
	flags.StringVar(&a.config.TraceHTTP, "trace-http", "", "append cloud requests and replies, redacted, to this `file`")
	offer(root, "output", string(textOutput), string(jsonOutput), string(markdownOutput))
	offer(root, "log-level", logLevels...)

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Change clusters", a.applyCommand(), a.planCommand(), a.showCommand(), a.rolloutCommand(),
		a.retryCommand(), a.rollCommand(), a.destroyCommand(), a.forgetCommand(), a.cancelCommand())
	group("Look at them", a.statusCommand(), a.watchCommand(), a.whyCommand(), a.historyCommand(), a.eventsCommand(),
		a.kubeconfigCommand())
	group("Keep them as declared", a.reconcileCommand(), a.pauseCommand(), a.resumeCommand())
	group("Write cluster files", a.initCommand(), a.validateCommand(), a.renderCommand(), a.schemaCommand(),
		a.discoverCommand(), a.importFromCommand())
	group("Run the engine", a.serveCommand(), a.workerCommand(), a.simCommand(), a.doctorCommand(), a.stateCommand())
	root.AddCommand(a.versionCommand())
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		if command.HasSubCommands() && !command.Runnable() {
			needSubcommand(command)
		}
	}
	return root
}

// needSubcommand makes a misspelt subcommand an error, where cobra would print the help and exit 0.
func needSubcommand(parent *cobra.Command) {
	parent.Args = func(_ *cobra.Command, args []string) error {
		var choices []string
		for _, child := range parent.Commands() {
			choices = append(choices, child.Name())
		}
		if len(args) > 0 {
			return fmt.Errorf("unknown command %q; %s takes one of: %s", args[0], parent.Name(), strings.Join(choices, ", "))
		}
		return fmt.Errorf("%s takes one of: %s", parent.Name(), strings.Join(choices, ", "))
	}
	parent.Run = func(*cobra.Command, []string) {}
}

// offer completes a flag's value from a list.
func offer(command *cobra.Command, flag string, values ...string) {
	must(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// must is for cobra's errors about a flag that does not exist.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// outputFormat is the value of -o.
type outputFormat string

const (
	textOutput     outputFormat = "text"
	jsonOutput     outputFormat = "json"
	markdownOutput outputFormat = "markdown"
)

func (o *outputFormat) String() string { return string(*o) }
func (o *outputFormat) Type() string   { return "format" }

func (o *outputFormat) Set(value string) error {
	if !slices.Contains([]outputFormat{textOutput, jsonOutput, markdownOutput}, outputFormat(value)) {
		return errors.New("it is text or json, or markdown for a plan")
	}
	*o = outputFormat(value)
	return nil
}

// asksForJSON finds -o json on a command line that could not be parsed.
func asksForJSON(args []string) bool {
	for i, arg := range args {
		if (arg == "-o" || arg == "--output") && i+1 < len(args) {
			arg += "=" + args[i+1]
		}
		if slices.Contains([]string{"-ojson", "-o=json", "--output=json"}, arg) {
			return true
		}
	}
	return false
}
