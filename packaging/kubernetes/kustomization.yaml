apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: inquest
resources: [collector.yaml, server.yaml]
images:
  # Put the name that the image has in your registry into newName.
  - name: localhost/inquest
    newName: localhost/inquest
