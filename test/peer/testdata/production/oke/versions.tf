terraform {
  required_providers {
    oci = { source = "registry.terraform.io/hashicorp/oci" }
  }
}

variable "name" {}
variable "service_cidr" {}
