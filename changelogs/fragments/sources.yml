bugfixes:
  - >-
    Manifests are read as ``oc apply`` reads them, from files and from the text of an option alike. A first line of
    ``$patch: delete`` is no longer dropped. Pasted prompts, Markdown fences, a bare list in a file and two objects
    without ``---`` between them are errors.
  - A dump that lacks a pool or a node is ``unknown`` or ``stuck``, and the report says what is lacking.
  - A Degraded pool always appears in a finding, which is ``info`` where the condition should clear by itself.
  - A check that lacks its input, such as the ``managedFields`` of an idle pool, is listed under ``skipped``.
  - An ``oc adm inspect`` of named objects no longer makes the other objects of that kind look deleted.
  - The budget that blocks a drain is found on 4.3 to 4.7, which have no ``policy/v1`` API.
  - A dump is read when it is quoted in a mail, or lies under a folder named ``namespaces``, ``cluster-scoped-resources`` or ``config``.
  - The table that ``oc get`` prints is refused with the advice to add ``-o yaml``.
