package cce

import (
	"cmp"
	"slices"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

func (s *service) resizeCluster(c *call) (any, error) {
	req, err := frame.Decode[struct {
		Flavor string `json:"flavorResize"`
	}](c.Call)
	if err := cmp.Or(err, s.usable(c, "CCE.01403004")); err != nil {
		return nil, err
	}
	old := c.cluster.Spec.Flavor
	if !slices.Contains(s.clusterFlavors, req.Flavor) || masterCount(req.Flavor) != masterCount(old) || nodeLimit(req.Flavor) <= nodeLimit(old) {
		return nil, invalid("flavor %s can only change to a larger one with as many masters, not to %q", old, req.Flavor)
	}
	ends := c.Now.Add(s.world.Takes("cluster-resize", clusterResizeTime))
	id := s.startJob(c, "ResizeCluster", c.cluster.ID, ends, "")
	c.cluster.Operation = &operation{Phase: "Resizing", JobID: id, Ends: ends, Flavor: req.Flavor}
	c.recordCluster("resize", false)
	return map[string]string{"jobID": id}, nil
}

func (s *service) wakeCluster(c *call) (any, error) {
	if !c.cluster.Hibernating {
		return nil, refuse("CCE.01403004", "the cluster is not hibernating")
	}
	c.cluster.Hibernating = false
	c.cluster.Operation = &operation{Phase: "Awaking", Ends: c.Now.Add(s.world.Takes("cluster-wake", clusterWakeTime))}
	c.recordCluster("update", false)
	return nil, nil
}

type eipSpec struct {
	Action  string `json:"action"`
	Address string `json:"elasticIp"`
	Spec    struct {
		ID string `json:"id"`
	} `json:"spec"`
}

func (s *service) bindEIP(c *call) (any, error) {
	req, err := frame.Decode[request[eipSpec]](c.Call)
	if err := cmp.Or(err, s.usable(c, "CCE.01403004")); err != nil {
		return nil, err
	}
	address, exists := frame.Find(elasticIPs, func(address string) bool { return idOf(address) == req.Spec.Spec.ID })
	switch action := req.Spec.Action; {
	case action == "unbind":
		c.cluster.EIP = ""
	case action != "bind" || !exists:
		return nil, invalid("the action must be unbind, or bind with the id of an elastic IP")
	case c.cluster.EIP != "":
		return nil, invalid("the cluster already has an elastic IP")
	default:
		c.cluster.EIP = address
	}
	c.recordCluster("update", false)
	req.Spec.Address = c.cluster.EIP
	return req, nil
}

// configureMasters changes the settings that it is given, and keeps the rest.
func (s *service) configureMasters(c *call) (any, error) {
	req, err := decode[struct {
		Packages []component `json:"packages"`
	}](c, "Configuration")
	if err := cmp.Or(err, s.usable(c, "CCE.01403004"), checkComponents(req.Spec.Packages)); err != nil {
		return nil, err
	}
	all := &c.cluster.Spec.Components
	for _, given := range req.Spec.Packages {
		i := slices.IndexFunc(*all, func(have component) bool { return have.Name == given.Name })
		if i < 0 {
			*all = append(*all, given)
			continue
		}
		kept := slices.DeleteFunc((*all)[i].Settings, func(old componentSetting) bool {
			return slices.ContainsFunc(given.Settings, func(s componentSetting) bool { return s.Name == old.Name })
		})
		(*all)[i].Settings = append(kept, given.Settings...)
	}
	c.recordCluster("update", false)
	return req, nil
}

type tagList struct {
	Tags []tag `json:"tags"`
}

func (s *service) showTags(c *call) (any, error) {
	return tagList{append([]tag{}, c.cluster.Spec.Tags...)}, nil
}

func (s *service) createTags(c *call) (any, error) {
	return nil, retag(c, func(old, given []tag) []tag { return append(withoutTags(old, given...), given...) })
}

func (s *service) deleteTags(c *call) (any, error) {
	return nil, retag(c, func(old, given []tag) []tag { return withoutTags(old, given...) })
}

func retag(c *call, change func(old, given []tag) []tag) error {
	req, err := frame.Decode[tagList](c.Call)
	if err != nil {
		return err
	}
	if len(req.Tags) == 0 {
		return invalid("tags cannot be empty")
	}
	spec := &c.cluster.Spec
	tags := change(spec.Tags, req.Tags)
	if err := checkTags(tags); err != nil {
		return err
	}
	c.recordCluster(markOrUpdate(ownerTag(spec.Tags), ownerTag(tags)), false)
	spec.Tags = tags
	return nil
}

func (s *service) showJob(c *call) (any, error) {
	j, ok := s.jobs.Get(c.Var("job_id"))
	if !ok || j.Project != c.project.ID {
		return nil, notFound("job", c.Var("job_id"))
	}
	status := taskStatus{Phase: "Success"}
	if c.Now.Before(j.Ends) {
		status.Phase = "Running"
	} else if j.Failure != "" {
		status = taskStatus{Phase: "Failed", Reason: j.Failure}
	}
	return object[jobSpec, taskStatus]{"Job", "v3", metadata{UID: j.ID, CreationTimestamp: stamp(j.Created)}, j.Spec, status}, nil
}

type quota struct {
	Key   string `json:"quotaKey"`
	Limit int    `json:"quotaLimit"`
	Used  int    `json:"used"`
}

func (s *service) showQuotas(c *call) (any, error) {
	q := quota{Key: "cluster", Limit: 100_000, Used: len(s.living(c.Now, func(cl *cluster) bool { return cl.Project == c.project.ID }))}
	if s.world.On(frame.NoQuota) {
		q.Limit = q.Used
	}
	if s.on(quotasObject) {
		return values{"quotas": values{"resources": []quota{q}}}, nil
	}
	return values{"quotas": []quota{q}}, nil
}

func (s *service) createCertificate(c *call) (any, error) {
	req, err := frame.Decode[struct {
		Days int `json:"duration"`
	}](c.Call)
	if err != nil {
		return nil, err
	}
	if req.Days != -1 && (req.Days < 1 || req.Days > s.maxCertDays) {
		return nil, invalid("duration must be -1, or 1 to %d days", s.maxCertDays)
	}
	return s.showCertificate(c)
}

func (s *service) showCertificate(c *call) (any, error) {
	if s.phase(c.cluster, c.Now) == "Creating" {
		return nil, s.usable(c, "CCE.01403004")
	}
	admin := frame.KubeCredentials(c.cluster.ID)
	var clusters, contexts []values
	current := ""
	add := func(name string, access values) {
		clusters = append(clusters, values{"name": name + "Cluster", "cluster": access})
		contexts = append(contexts, values{"name": name, "context": values{"cluster": name + "Cluster", "user": "user"}})
		current = name
	}
	add("internal", values{"server": internalURL, "certificate-authority-data": admin.CA})
	if c.cluster.EIP != "" {
		add("externalTLSVerify", values{"server": c.cluster.externalURL(), "certificate-authority-data": admin.CA})
		add("external", values{"server": c.cluster.externalURL(), "insecure-skip-tls-verify": true})
	}
	return values{
		"kind": "Config", "apiVersion": "v1", "preferences": values{}, "clusters": clusters, "contexts": contexts, "current-context": current,
		"users": []values{{"name": "user", "user": values{"client-certificate-data": admin.Certificate, "client-key-data": admin.Key}}},
	}, nil
}
