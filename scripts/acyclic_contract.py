"""A contract for import-linter. Its own `acyclic_siblings` takes a subpackage as one module, and so forbids more."""

from graphlib import CycleError, TopologicalSorter

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, fields, output
from importlinter.application import contract_utils


class Acyclic(Contract):
    """No module imports itself through others, not even for type checking."""

    ignore_imports = fields.SetField(subfield=fields.ImportExpressionField(), required=False)

    def check(self, graph: ImportGraph, verbose: bool) -> ContractCheck:
        warnings = contract_utils.remove_ignored_imports(graph, self.ignore_imports, contract_utils.AlertLevel.WARN)
        try:
            TopologicalSorter({one: graph.find_modules_that_directly_import(one) for one in graph.modules}).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"circle": error.args[1]}, warnings=warnings)
        return ContractCheck(kept=True, warnings=warnings)

    def render_broken_contract(self, check: ContractCheck) -> None:
        output.print_error("\n  imports ".join(check.metadata["circle"]))
