import { basics, type Kind } from '../kind.js';

export const routeTable: Kind = {
  name: 'route-table',
  singular: 'route table',
  plural: 'route tables',
  activity: 'collectRouteTables',
  type: 'Microsoft.Network/routeTables',
  role: 'plumbing',

  async list(scope) {
    const { routeTables } = scope.azure.network;
    const listed = await scope.list(
      'routeTables',
      () => routeTables.listAll(),
      (group) => routeTables.list(group),
    );
    return listed.map(basics);
  },
};
