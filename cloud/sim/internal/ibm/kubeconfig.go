package ibm

import (
	"archive/zip"
	"bytes"
	"cmp"
	"net/http"

	"github.com/slipway/slipway/cloud/sim/internal/frame"
)

type kubeconfigRequest struct{ Format, EndpointType string }

func getKubeconfig(r *request) (frame.Reply, error) {
	req := kubeconfigRequest{r.Query("format"), r.Query("endpointType")}
	if r.Request.Method == http.MethodPost {
		var err error
		if req, err = frame.Decode[kubeconfigRequest](r.Call); err != nil {
			return frame.Reply{}, err
		}
	}
	cl := r.cluster
	switch {
	case !cl.masterUp(r.Now):
		return frame.Reply{}, errMasterBusy
	case req.EndpointType != "" && !cl.Private:
		return frame.Reply{}, invalid("The cluster's private service endpoint is not enabled.")
	}
	config := frame.AdminKubeconfig(cl.ID, cl.Name, cl.url(req.EndpointType != "" || !cl.Public))
	if req.Format != "zip" {
		return ok(config)
	}
	// The certificates are inline, so the archive needs no files for them.
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	file, err := w.Create("kube-config.yaml")
	if err != nil {
		return frame.Reply{}, err
	}
	_, err = file.Write(config)
	if err := cmp.Or(err, w.Close()); err != nil {
		return frame.Reply{}, err
	}
	return frame.Text(http.StatusOK, "application/zip", archive.String()), nil
}

func getRBACStatus(r *request) (frame.Reply, error) {
	return ok(map[string]bool{"synchronized": r.cluster.masterUp(r.Now), "error": false})
}
