package program

import "loopsh/gate/action"

// cloudClients act on a service or a container engine with the user's credentials, as docker and aws do.
var cloudClients = []entry{
	{names: "docker podman nerdctl", needs: action.Host, canonical: canonicalDocker,
		values:  "-H --host -c --context",
		noNeeds: "help completion -v compose:version buildx:version", synonyms: "--all|-a", sub: containerCommands,
		irreversible: "rm rmi remove prune"},
	{names: "docker-compose", needs: action.Host, ruleOperands: 1,
		noNeeds: selfHelp, synonyms: "--volumes|-v --detach|-d", irreversible: "rm", refine: compose},
	{names: "aws", needs: action.Host, ruleOperands: 2, refine: aws, values: cloudValues,
		irreversible: "rm rb delete-* terminate-* purge-*", guarded: "--delete"},
	{names: "gcloud az", needs: action.Host, ruleOperands: 2,
		values: cloudValues, noNeeds: selfHelp, synonyms: "--help|-h --quiet|-q --yes|-y", irreversible: "delete rm"},
	{names: "kubectl oc", needs: action.Host, ruleOperands: 1, canonical: canonicalKubectl,
		values:       clusterValues,
		noNeeds:      "help completion options kustomize version:--client",
		synonyms:     "--help|-h --namespace|-n --all-namespaces|-A --output|-o --filename|-f --selector|-l",
		irreversible: "delete", guarded: "--prune"},
	{names: "helm", needs: action.Host, ruleOperands: 1, refine: helm, canonical: canonicalHelm,
		values:   clusterValues + " -f --values --set",
		noNeeds:  selfHelp + " env lint create package verify dependency:list dep:list",
		synonyms: "--help|-h --namespace|-n --values|-f --install|-i", irreversible: "uninstall delete del un"},
	{names: "terraform tofu terragrunt", needs: action.Host, ruleOperands: 1,
		chdir:        "-chdir",
		noNeeds:      "-v -h -help",
		synonyms:     "--help|-help|-h -auto-approve|--auto-approve -destroy|--destroy -force|--force",
		irreversible: "destroy", guarded: "-destroy",
		sub: []entry{
			{names: "fmt validate version", refine: clearNeeds},
			{names: "state workspace providers", ruleOperands: 1},
			{names: "*"},
		}},
	{names: `pulumi vault op doctl flyctl fly heroku vercel netlify firebase railway gsutil vagrant minikube kind
			colima limactl eksctl stripe rclone skopeo`,
		needs: action.Host, ruleOperands: 1, noNeeds: selfHelp, synonyms: "--help|-h --yes|-y --force|-f",
		irreversible: "delete destroy rm purge"},
	{names: "wrangler cdk sam serverless sls supabase", ruleOperands: 1, irreversible: "destroy delete remove",
		sub: []entry{
			{names: "deploy publish destroy delete remove rollback bootstrap login link", needs: action.Host},
		}},
}

// containerCommands are the subcommands of docker, podman and nerdctl.
var containerCommands = []entry{
	{names: "run exec create", exactRule: true,
		synonyms: "--volume|-v --env|-e --user|-u --publish|-p --interactive|-i --tty|-t --detach|-d --network|--net"},
	{names: "compose", ruleOperands: 1, values: "-p --project-name --profile", reads: "-f --file --env-file",
		synonyms: "--file|-f --volumes|-v --detach|-d", refine: compose},
	{names: "image container volume network system buildx builder context", ruleOperands: 1},
	{names: "*"},
}

const (
	// selfHelp are the subcommands with which most clients describe themselves.
	selfHelp      = "help version completion"
	cloudValues   = "--profile --region --project --output -o"
	clusterValues = "-n --namespace --context -o --output"
)
