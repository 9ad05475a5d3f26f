locals {
  compartment = "ocid1.compartment.oc1..example"
  version     = "v1.34.2"
  tags        = { cost-center = "4711" }
}

resource "oci_containerengine_cluster" "this" {
  count = 1

  name               = var.name
  compartment_id     = local.compartment
  vcn_id             = "ocid1.vcn.oc1..example"
  kubernetes_version = local.version
  type               = "ENHANCED_CLUSTER"
  kms_key_id         = "ocid1.key.oc1..secrets"
  freeform_tags      = local.tags
  cluster_pod_network_options {
    cni_type = "OCI_VCN_IP_NATIVE"
  }
  endpoint_config {
    subnet_id = "ocid1.subnet.oc1..endpoint"
    nsg_ids   = ["ocid1.networksecuritygroup.oc1..endpoint"]
  }
  options {
    service_lb_subnet_ids = ["ocid1.subnet.oc1..lb"]
    kubernetes_network_config {
      services_cidr = var.service_cidr
    }
  }
}

resource "oci_containerengine_node_pool" "this" {
  for_each = { system = 2, web = 4 }

  name               = each.key
  cluster_id         = oci_containerengine_cluster.this[0].id
  compartment_id     = local.compartment
  kubernetes_version = local.version
  node_shape         = "VM.Standard.E4.Flex"
  freeform_tags      = local.tags
  node_metadata      = { user_data = base64encode("#!/bin/sh\nlogin hunter2\nbash /var/run/oke_init_script\n") }
  node_shape_config {
    ocpus         = 2
    memory_in_gbs = 16
  }
  node_source_details {
    source_type             = "IMAGE"
    image_id                = "ocid1.image.oc1..a60a441e0bbe6eeaf2b7cf3edec34e"
    boot_volume_size_in_gbs = 100
  }
  initial_node_labels {
    key   = "tier"
    value = each.key
  }
  node_config_details {
    size       = each.value
    kms_key_id = "ocid1.key.oc1..disks"
    nsg_ids    = ["ocid1.networksecuritygroup.oc1..workers"]
    node_pool_pod_network_option_details {
      cni_type       = "OCI_VCN_IP_NATIVE"
      pod_subnet_ids = ["ocid1.subnet.oc1..pods"]
      pod_nsg_ids    = ["ocid1.networksecuritygroup.oc1..pods"]
    }
    dynamic "placement_configs" {
      for_each = [1, 2]
      content {
        availability_domain = "Uocm:US-ASHBURN-AD-${placement_configs.value}"
        subnet_id           = "ocid1.subnet.oc1..workers"
      }
    }
  }
}

resource "oci_containerengine_addon" "certificates" {
  addon_name                       = "CertManager"
  cluster_id                       = oci_containerengine_cluster.this[0].id
  remove_addon_resources_on_delete = true
  depends_on                       = [oci_containerengine_node_pool.this]
  configurations {
    key   = "numOfReplicas"
    value = "2"
  }
  configurations {
    key   = "nodeSelectors"
    value = sensitive(jsonencode({ tenant = "hunter2" }))
  }

  # No read shows it, so an import would leave it to be set again.
  lifecycle {
    ignore_changes = [remove_addon_resources_on_delete]
  }
}
