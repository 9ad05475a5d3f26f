package vkcs

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

// statusLag is how long a cluster goes on showing its old status after it has
// accepted an operation.
const statusLag = 30 * time.Second

// admit refuses a write unless the cluster is idle and running.
func (s *service) admit(c *frame.Call, cl *cluster) error {
	if err := s.idle(c, cl); err != nil {
		return err
	}
	if status := cl.status(c.Now); status != running {
		return s.wrongState(c, "Cluster %s is %s. It must be RUNNING for this operation.", cl.Name, status)
	}
	return nil
}

// operation is a kind of operation that VK Cloud's Terraform provider lets overlap with others.
type operation string

const (
	groupCreate operation = "group-create"
	groupChange operation = "group-change"
	upgrade     operation = "upgrade"
)

// admitBeside is [service.admit] for a write that may overlap some kinds of operation.
func (s *service) admitBeside(c *frame.Call, cl *cluster, kinds ...operation) error {
	strict := s.world.On(busy400) || s.world.On(busy409) || s.world.On(staysBusy)
	if !strict && slices.Contains(kinds, cl.operation) && c.Now.Before(cl.Phases.final().From) {
		return nil
	}
	return s.admit(c, cl)
}

func (s *service) idle(c *frame.Call, cl *cluster) error {
	if c.Now.Before(cl.Phases.final().From) || !cl.GoneAt.IsZero() {
		return s.wrongState(c, "Cluster %s is busy. Another operation is in progress.", cl.Name)
	}
	return nil
}

func (s *service) wrongState(c *frame.Call, format string, args ...any) error {
	status := http.StatusBadRequest
	if s.world.On(busy409) || isGen1GroupCall(c) && !s.world.On(busy400) {
		status = http.StatusConflict
	}
	return frame.Errorf(status, failedPrecondition, format, args...)
}

func (s *service) checkQuota(cl *cluster, resource string) error {
	if !s.world.Fire(frame.NoQuota, cl.Name) {
		return nil
	}
	status := http.StatusForbidden
	if cl.Generation == gen2 {
		status = http.StatusTooManyRequests
	}
	return frame.Errorf(status, "", "Quota exceeded for %s. The project has reached its limit.", resource)
}

// operate starts the cluster's one operation and saves the cluster. The status
// shows during after a lag, and after from the end on.
func (s *service) operate(cl *cluster, now, end time.Time, during, after phase) {
	during.From, after.From = now.Add(min(s.world.Scale(statusLag), end.Sub(now)/2)), end
	if overlapped := cl.Phases.final().From; overlapped.After(end) {
		after.From = overlapped
	}
	cl.Phases, cl.operation = timeline{cl.Phases.at(now), during, after}, ""
	s.save(cl)
}

func (s *service) reconcile(cl *cluster, now, end time.Time) {
	s.operate(cl, now, end, phase{Status: reconciling, Legacy: "UPDATE_IN_PROGRESS"}, phase{Status: running, Legacy: "UPDATE_COMPLETE"})
}

func (s *service) after(c *frame.Call, operation string, usual time.Duration) time.Time {
	return c.Now.Add(s.world.Takes(operation, usual))
}

func (cl *cluster) event(action string, disruptive bool) frame.Event {
	return frame.Event{Cluster: cl.Name, Kind: "cluster", Name: cl.Name, ID: cl.ID, Action: action, Owner: cl.owner(), Disruptive: disruptive}
}

func (cl *cluster) readyNodes(now time.Time) (n int) {
	for _, g := range cl.Groups {
		n += groupIn{g, cl}.readyNodes(now)
	}
	return n
}

func (cl *cluster) hasWorkers() bool {
	return slices.ContainsFunc(cl.Groups, func(g *group) bool { return g.Count.New > 0 })
}

func checkZones(region string, zones []string) error {
	for i, zone := range zones {
		if !slices.Contains(zonesOf[region], zone) || slices.Index(zones, zone) != i {
			return invalid("Availability zone %q is unknown in %s, or repeated.", zone, region)
		}
	}
	return nil
}

func checkFlavor(id string, zones []string) error {
	f, ok := flavorByID(id)
	if !ok {
		return invalid("Unable to find the flavor with id %q.", id)
	}
	if zone, bad := frame.Find(zones, func(zone string) bool { return !f.runsIn(zone) }); bad {
		return invalid("Flavor %s is not offered in %s.", f.Name, zone)
	}
	return nil
}

func checkMasterFlavor(id string, zones []string) error {
	f, _ := flavorByID(id)
	return cmp.Or(checkFlavor(id, zones), unless(f.RAM >= minMasterRAM, "Flavor %s is too small for a master, which needs 6 GiB.", f.Name))
}

// checkNetwork checks a cluster's network ids, of which the last two are optional.
func checkNetwork(network, subnet, balancerSubnet, external string) error {
	checkSubnet := func(id string) error {
		return cmp.Or(
			unless(id != unroutedSubnetID, "Subnet %s is not attached to a router.", id),
			unless(id == subnetID || id == secondSubnetID, "Unable to find subnet %q.", id))
	}
	return cmp.Or(
		unless(network == networkID, "Unable to find network %q.", network),
		checkSubnet(subnet), checkSubnet(cmp.Or(balancerSubnet, subnet)),
		unless(external == "" || external == externalNetworkID, "Unable to find external network %q.", external))
}

// createCluster takes a cluster that its generation has checked and filled in.
func (s *service) createCluster(c *frame.Call, cl *cluster) error {
	err := cmp.Or(
		checkZones(cl.Region, cl.Zones),
		checkMasterFlavor(cl.MasterFlavor.New, cl.Zones),
		unless(slices.Contains([]int{1, 3, 5}, cl.Masters), "A cluster has 1, 3 or 5 masters, not %d.", cl.Masters),
		unless(len(cl.Zones) == 1 || len(cl.Zones) >= 3 && cl.Masters >= 3, "A regional cluster needs at least 3 zones and 3 masters."))
	if err != nil {
		return err
	}
	if len(s.own(c, s.byKey[cl.UUID])) > 0 {
		return duplicate("cluster", cl.UUID)
	}
	for _, namesake := range s.own(c, s.byKey[cl.Name]) {
		if cl.Generation == gen2 || !namesake.GoneAt.IsZero() || !s.world.On(duplicateNames) {
			return duplicate("cluster", cl.Name)
		}
	}
	if err := s.checkQuota(cl, "clusters"); err != nil {
		return err
	}
	outcome := phase{s.after(c, frame.ClusterCreate, 12*time.Minute), running, "CREATE_COMPLETE"}
	if s.world.Fire(clusterError, cl.Name) {
		outcome.Status, outcome.Legacy = errored, "CREATE_FAILED"
		if cl.Generation == gen2 {
			outcome.Status = failed
		}
	}
	cl.Project, cl.Created, cl.Request = c.Scope, c.Now, frame.Blank(c.Body, "registry_auth_password")
	cl.Phases = timeline{{c.Now, provisioning, "CREATE_IN_PROGRESS"}, outcome}
	s.save(cl)
	c.Record(cl.event("create", false))
	return nil
}

func (s *service) upgradeCluster(c *frame.Call, cl *cluster, to release) error {
	if err := s.admit(c, cl); err != nil {
		return err
	}
	if !to.follows(cl.Minor.New) {
		return invalid("Cannot upgrade from %s to %s. Upgrades go up one minor version at a time.", cl.Minor.New, to.minor)
	}
	if cl.Generation == gen2 && !cl.hasWorkers() {
		return nil // accepted, and never done
	}
	c.Record(cl.event("upgrade", cl.readyNodes(c.Now) > 0))
	end := s.after(c, "cluster-upgrade", 20*time.Minute)
	cl.Minor.set(to.minor, end)
	for _, g := range cl.Groups {
		s.roll(groupIn{g, cl}, c.Now, end)
	}
	s.operate(cl, c.Now, end, phase{Status: reconciling, Legacy: "UPGRADE_IN_PROGRESS"}, phase{Status: running, Legacy: "UPGRADE_COMPLETE"})
	if cl.Generation == gen2 {
		cl.operation = upgrade
	}
	return nil
}

func (s *service) resizeMasters(c *frame.Call, cl *cluster, flavorID string) error {
	if err := cmp.Or(checkMasterFlavor(flavorID, cl.Zones), s.admitBeside(c, cl, upgrade)); err != nil {
		return err
	}
	c.Record(cl.event("resize", false))
	end := s.after(c, "master-resize", 8*time.Minute)
	cl.MasterFlavor.set(flavorID, end)
	s.reconcile(cl, c.Now, end)
	return nil
}

// updateCluster sets the labels. Callers change other settings between
// [service.admit] and this.
func (s *service) updateCluster(c *frame.Call, cl *cluster, labels map[string]string) {
	c.Record(cl.event(labelAction(cl.Labels, labels), false))
	cl.Labels = labels
	s.reconcile(cl, c.Now, s.after(c, "cluster-update", time.Minute))
}

// labelAction tells a change of the owner marker alone from any other update.
func labelAction(before, after map[string]string) string {
	a, b := maps.Clone(before), maps.Clone(after)
	delete(a, frame.OwnerKey)
	delete(b, frame.OwnerKey)
	if before[frame.OwnerKey] != after[frame.OwnerKey] && maps.Equal(a, b) {
		return "mark"
	}
	return "update"
}

func (s *service) power(c *frame.Call, cl *cluster, on bool) error {
	from, to, word := running, shutoff, "OFF"
	if on {
		from, to, word = shutoff, running, "ON"
	}
	if err := s.idle(c, cl); err != nil {
		return err
	}
	if status := cl.status(c.Now); status != from {
		return s.wrongState(c, "Cluster %s is %s. It must be %s for this operation.", cl.Name, status, from)
	}
	c.Record(cl.event("update", cl.readyNodes(c.Now) > 0))
	during := phase{Status: "TURNING_" + word, Legacy: "TURNING_" + word}
	if cl.Generation == gen1 {
		during.Status = from
	}
	s.operate(cl, c.Now, s.after(c, "cluster-power", 4*time.Minute), during, phase{Status: to, Legacy: "TURNED_" + word})
	return nil
}

func (s *service) deleteCluster(c *frame.Call, cl *cluster) error {
	if err := s.idle(c, cl); err != nil {
		return err
	}
	c.Record(cl.event("delete", cl.readyNodes(c.Now) > 0))
	end := s.after(c, "cluster-delete", 5*time.Minute)
	cl.GoneAt = end
	if cl.Generation == gen1 {
		cl.GoneAt = end.Add(s.world.Scale(time.Minute) + s.prolong(deletedLingers, cl, 29*time.Minute))
	}
	s.operate(cl, c.Now, end, phase{Status: deleting, Legacy: "DELETE_IN_PROGRESS"}, phase{Status: deleted, Legacy: "DELETE_COMPLETE"})
	return nil
}

// prolong returns the time that a fault adds, if it strikes.
func (s *service) prolong(fault string, cl *cluster, usual time.Duration) time.Duration {
	if !s.world.Fire(fault, cl.Name) {
		return 0
	}
	return s.world.Scale(usual)
}

// The addresses are from the ranges kept for documentation and private use.
const (
	internalIP = "10.0.0.10"
	externalIP = "203.0.113.10"
)

const kubeconfigText = `apiVersion: v1
kind: Config
current-context: %[1]q
clusters:
  - name: %[1]q
    cluster: {server: %[2]q, certificate-authority-data: %[3]q}
contexts:
  - name: %[1]q
    context: {cluster: %[1]q, user: %[1]q}
users:
  - name: %[1]q
    user:
      exec:
        apiVersion: client.authentication.k8s.io/v1beta1
        command: client-keystone-auth
        env:
          - {name: OS_PROJECT_ID, value: %[4]q}
          - {name: OS_USERNAME, value: %[5]q}
`

func kubeconfig(c *frame.Call, cl *cluster) (frame.Reply, error) {
	if cl.status(c.Now) == provisioning {
		return frame.Reply{}, notFound("The kubeconfig of cluster", cl.Name)
	}
	text := fmt.Sprintf(kubeconfigText, cl.Name, cl.apiAddress(), frame.KubeCredentials(cl.ID).CA, cl.Project, c.Tenant)
	return frame.Text(http.StatusOK, "application/x-yaml", text), nil
}
