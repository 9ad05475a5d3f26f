# A cluster on IBM Cloud Kubernetes Service. It applies as it stands, on the
# built-in simulator. docs/fields/ibm.md lists every field.
apiVersion: slipway/v1
kind: Cluster
metadata:
  name: my-cluster
spec:
  cloud: ibm
  # For a real cluster write default, which reads IC_API_KEY, or name an entry
  # of your accounts file.
  account: sim
  region: us-south
  version: "1.34"                # ibmcloud ks versions
  ibm:
    vpc: r006-example            # ibmcloud ks vpcs
    # resourceGroup: platform    # a name or an id; left out, the default group
    # For classic infrastructure, write classic: true in place of vpc, and zones as
    #   {name: dal10, ibm: {privateVlan: "1234567", publicVlan: "7654321"}}
    # outboundTrafficProtection: false   # lets the workers reach the internet
  pools:
    # IBM makes the first pool together with the cluster.
    - name: default
      flavor: bx2.4x16           # ibmcloud ks flavors --provider vpc-gen2 --zone us-south-1
      sizePerZone: 1
      # labels: {tier: web}
      # taints: [{key: dedicated, value: web, effect: NoSchedule}]
      zones:                     # ibmcloud ks subnets --provider vpc-gen2 --vpc-id VPC --zone ZONE
        - {name: us-south-1, subnet: 0717-example}
        - {name: us-south-2, subnet: 0727-example}
  # addons:
  #   - name: cluster-autoscaler # ibmcloud ks cluster addon versions
  # reconcile: {every: 10m, mode: report}
