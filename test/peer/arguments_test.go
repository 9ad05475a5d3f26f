//go:build peer

package peer

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/cloud/sim"
	"github.com/slipway/slipway/internal/simclient"
	"github.com/slipway/slipway/internal/tofu"
)

func TestTheSimulatorKeepsAndUpdatesEveryArgument(t *testing.T) {
	cloud := simclient.Start(t, sim.Options{Cloud: "oci"})
	workspace, err := tofu.New(t.Context(), t.TempDir(), cloud.URL, everyArgument)
	require.NoError(t, err)
	for _, value := range []string{"a", "b"} {
		_, err = workspace.Run(t.Context(), "apply", "-auto-approve", "-var", "v="+value)
		require.NoError(t, err)
		_, err = workspace.Run(t.Context(), "plan", "-detailed-exitcode", "-var", "v="+value)
		require.NoError(t, err)
	}
	for _, write := range cloud.Events() {
		require.NotEqual(t, "delete", write.Action, "%+v", write)
	}
}

// everyArgument sets all that this release of the provider has, but for the obsolete ones and
// configuration_file, which excludes its neighbours. var.v is in those that are changed.
const everyArgument = `
variable "v" {}

locals {
  compartment = "` + tofu.Compartment + `"
  nsg         = "ocid1.networksecuritygroup.oc1.."
  key         = "ocid1.key.oc1..${var.v}"
  tags        = { team = var.v }
  defined     = { "ops.tier" = var.v }
}

resource "oci_containerengine_cluster" "all" {
  name               = "all"
  compartment_id     = local.compartment
  vcn_id             = "` + tofu.VCN + `"
  kubernetes_version = "` + tofu.Version + `"
  type               = "ENHANCED_CLUSTER"
  kms_key_id         = "ocid1.key.oc1..secrets"
  freeform_tags      = local.tags
  defined_tags       = local.defined
  cluster_pod_network_options { cni_type = "OCI_VCN_IP_NATIVE" }
  endpoint_config {
    subnet_id            = "ocid1.subnet.oc1..endpoint"
    nsg_ids              = ["${local.nsg}endpoint"]
    is_public_ip_enabled = false
  }
  image_policy_config {
    is_policy_enabled = true
    key_details { kms_key_id = local.key }
  }
  options {
    service_lb_subnet_ids = ["ocid1.subnet.oc1..lb"]
    ip_families           = ["IPv4", "IPv6"]
    kubernetes_network_config {
      pods_cidr     = "10.200.0.0/16"
      services_cidr = "10.100.0.0/16"
    }
    persistent_volume_config {
      freeform_tags = local.tags
      defined_tags  = local.defined
    }
    service_lb_config {
      freeform_tags   = local.tags
      defined_tags    = local.defined
      backend_nsg_ids = ["${local.nsg}workers"]
    }
    open_id_connect_discovery { is_open_id_connect_discovery_enabled = true }
    open_id_connect_token_authentication_config {
      is_open_id_connect_auth_enabled = true
      issuer_url                      = "https://${var.v}.example"
      client_id                       = var.v
      username_claim                  = "email"
      username_prefix                 = "oidc:"
      groups_claim                    = "groups"
      groups_prefix                   = "oidc:"
      ca_certificate                  = base64encode(var.v)
      signing_algorithms              = ["RS256"]
      required_claims {
        key   = "org"
        value = var.v
      }
    }
  }
  # A tenancy adds these to whatever is made in it.
  lifecycle { ignore_changes = [defined_tags["Oracle-Tags.CreatedBy"], defined_tags["Oracle-Tags.CreatedOn"]] }
}

resource "oci_containerengine_node_pool" "all" {
  name               = "all"
  cluster_id         = oci_containerengine_cluster.all.id
  compartment_id     = local.compartment
  kubernetes_version = "` + tofu.Version + `"
  node_shape         = "` + tofu.Shape + `"
  ssh_public_key     = "ssh-ed25519 ${var.v}"
  freeform_tags      = local.tags
  defined_tags       = local.defined
  node_metadata      = { mode = var.v, user_data = base64gzip("bash oke_init_script") }
  initial_node_labels {
    key   = "tier"
    value = var.v
  }
  node_shape_config {
    ocpus         = 2
    memory_in_gbs = 16
  }
  node_source_details {
    source_type             = "IMAGE"
    image_id                = "ocid1.image.oc1..custom-${var.v}"
    boot_volume_size_in_gbs = 100
  }
  node_eviction_node_pool_settings {
    eviction_grace_duration              = "PT1M30S"
    is_force_delete_after_grace_duration = true
    is_force_action_after_grace_duration = true
  }
  node_pool_cycling_details {
    is_node_cycling_enabled = false
    maximum_surge           = "25%"
    maximum_unavailable     = "1"
    cycle_modes             = ["INSTANCE_REPLACE"]
  }
  node_config_details {
    size                                = 1
    nsg_ids                             = ["${local.nsg}workers"]
    kms_key_id                          = local.key
    is_pv_encryption_in_transit_enabled = true
    freeform_tags                       = local.tags
    defined_tags                        = local.defined
    node_pool_pod_network_option_details {
      cni_type          = "OCI_VCN_IP_NATIVE"
      pod_subnet_ids    = ["ocid1.subnet.oc1..pods"]
      pod_nsg_ids       = ["${local.nsg}pods"]
      max_pods_per_node = 31
    }
    placement_configs {
      availability_domain     = "` + tofu.Zone + `"
      subnet_id               = "ocid1.subnet.oc1..workers"
      fault_domains           = ["FAULT-DOMAIN-1"]
      capacity_reservation_id = "ocid1.capacityreservation.oc1..a"
      preemptible_node_config {
        preemption_action {
          type                    = "TERMINATE"
          is_preserve_boot_volume = true
        }
      }
    }
  }
  lifecycle { ignore_changes = [defined_tags["Oracle-Tags.CreatedBy"], defined_tags["Oracle-Tags.CreatedOn"]] }
}

resource "oci_containerengine_addon" "all" {
  addon_name                       = "CoreDNS"
  cluster_id                       = oci_containerengine_cluster.all.id
  version                          = "v1.11.3"
  override_existing                = true
  remove_addon_resources_on_delete = false
  configurations {
    key   = "nodeSelectors"
    value = jsonencode({ role = var.v })
  }
  depends_on = [oci_containerengine_node_pool.all]
}
`
